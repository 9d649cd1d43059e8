"""What an application sends out of its process: HTTP requests, tool calls and store puts.

`clients/` turns each HTTP library's requests into plain messages. A `Switchboard` parks each at a gate and
answers it from a recording, a fake provider or the real server. The `Ledger` lists what was carried out.
"""
