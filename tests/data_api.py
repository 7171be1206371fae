"""A plain client of the Redshift Data API, for the tests' own statements."""

from tests.polling import eventually


class StatementError(Exception):
    pass


class Connection:
    def __init__(self, client, database="dev"):
        self.client = client
        self.target = {"WorkgroupName": "tests", "Database": database}

    def submit(self, *sqls, **options):
        if len(sqls) == 1:
            return self.client.execute_statement(Sql=sqls[0], **self.target, **options)["Id"]
        return self.client.batch_execute_statement(Sqls=sqls, **self.target, **options)["Id"]

    def finish(self, statement_id):
        return eventually(
            lambda: self.client.describe_statement(Id=statement_id),
            lambda statement: statement["Status"] in ("FINISHED", "FAILED"),
            every=0.005,
        )

    def run(self, *sqls):
        """Runs the statements as one transaction."""
        statement = self.finish(self.submit(*sqls))
        if statement["Status"] == "FAILED":
            raise StatementError(statement["Error"])
        return statement

    def query(self, sql):
        pages = self.client.get_paginator("get_statement_result").paginate(Id=self.run(sql)["Id"])
        return [
            tuple(None if "isNull" in field else next(iter(field.values())) for field in record)
            for page in pages
            for record in page["Records"]
        ]
