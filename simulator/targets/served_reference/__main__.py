import sys

from .server import serve

serve(sys.stdin.buffer, sys.stdout.buffer)
