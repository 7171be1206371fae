"""Runs ministack over HTTP/1.1 only, which is also what S3 and DynamoDB speak."""

import runpy

from hypercorn.config import Config

if __name__ == "__main__":
    # Over HTTP/2 the server leaves a connection's 1,001st request unanswered for 75 seconds.
    Config.alpn_protocols = ["http/1.1"]
    runpy.run_module("ministack", run_name="__main__")
