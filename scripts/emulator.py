"""Runs ministack over HTTP/1.1, as S3 and DynamoDB speak, and logs requests to the given file."""

import runpy
import sys

from hypercorn.config import Config

if __name__ == "__main__":
    # Over HTTP/2 the server leaves a connection's 1,001st request unanswered for 75 seconds.
    Config.alpn_protocols = ["http/1.1"]
    # The signature says who asked which service. All its keys are the emulator's own.
    Config.accesslog = sys.argv.pop()
    Config.access_log_format = (
        "%(m)s ?%(q)s %({content-length}i)s %({x-amz-target}i)s %({authorization}i)s"
    )
    runpy.run_module("ministack", run_name="__main__")
