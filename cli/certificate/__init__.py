"""A certificate: in the terminal, as JSON and as one offline page."""

from .data import certificate_json
from .page import render_certificate
from .text import print_certificate

__all__ = ["certificate_json", "print_certificate", "render_certificate"]
