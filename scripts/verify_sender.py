"""Has the emulator's SES verify an address, which it does at once and with no mail."""

import sys

import boto3

if __name__ == "__main__":
    endpoint, address = sys.argv[1:]
    boto3.client("ses", endpoint_url=endpoint).verify_email_identity(EmailAddress=address)
