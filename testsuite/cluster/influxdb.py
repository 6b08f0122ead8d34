# SPDX-License-Identifier: GPL-2.0-or-later
"""Stands in for InfluxDB on loopback, and prints every line that is written to it."""
from http.server import BaseHTTPRequestHandler, HTTPServer

PORT = 8086


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *arguments: object) -> None:
        """Keeps requests out of the output."""


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
