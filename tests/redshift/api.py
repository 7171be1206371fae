"""The Data API's operations: statements are accepted at once, run later, and polled for."""

import threading
import time
import traceback
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tests.redshift import records
from tests.redshift.cluster import Cluster
from tests.redshift.errors import ApiError, SqlError
from tests.redshift.session import Result

MAX_BATCH = 40
MAX_STATEMENT_BYTES = 100 * 1024
MAX_ACTIVE = 200
MAX_TOKEN = 64
MAX_WAIT_SECONDS = 30

Json = dict[str, Any]


@dataclass
class Statement:
    database: str
    sqls: list[str]
    is_batch: bool
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created_at: float = field(default_factory=time.time)
    status: str = "SUBMITTED"
    error: str = ""
    results: list[Result] = field(default_factory=list)
    ended: threading.Event = field(default_factory=threading.Event)


class DataApi:
    def __init__(self, cluster: Cluster, queue: Callable[[], object]) -> None:
        """Each statement waits in a call to `queue` before it starts."""
        self._cluster, self._queue = cluster, queue
        self._statements: dict[str, Statement] = {}
        self._by_token: dict[str, Statement] = {}
        self._submitting = threading.Lock()

    def call(self, operation: str, request: Json) -> Json:
        match operation:
            case "ExecuteStatement":
                return self._submit(request, [request["Sql"]], is_batch=False)
            case "BatchExecuteStatement":
                return self._submit(request, request["Sqls"], is_batch=True)
            case "DescribeStatement":
                statement = self._find(request["Id"])
                _wait(statement, request)
                return _describe(statement)
            case "GetStatementResult":
                return self._result(request)
            case _:
                raise ApiError("UnknownOperationException", f"{operation} is not modelled")

    def _submit(self, request: Json, sqls: list[str], *, is_batch: bool) -> Json:
        _check(request, sqls)
        token = request.get("ClientToken") or str(uuid.uuid4())
        with self._submitting:
            statement = self._by_token.get(token)
            if not statement:
                if sum(not s.ended.is_set() for s in self._statements.values()) >= MAX_ACTIVE:
                    raise ApiError("ActiveStatementsExceededException", f"{MAX_ACTIVE} are active")
                statement = Statement(request["Database"], sqls, is_batch)
                self._statements[statement.id] = self._by_token[token] = statement
                threading.Thread(target=self._run, args=[statement], daemon=True).start()
        if (statement.database, statement.sqls) != (request["Database"], sqls):
            raise ApiError("ValidationException", "ClientToken was used for another request")
        _wait(statement, request)
        return {"Id": statement.id, "CreatedAt": statement.created_at, "Status": statement.status}

    def _run(self, statement: Statement) -> None:
        self._queue()
        statement.status = "STARTED"
        try:
            self._cluster.run(
                statement.database, statement.sqls, statement.results, in_block=statement.is_batch
            )
        except SqlError as error:
            statement.error = f"ERROR: {error}"
        except Exception:  # A statement that never ended would hang its poller.
            statement.error = f"ERROR: the stand-in broke: {traceback.format_exc()}"
        statement.status = "FAILED" if statement.error else "FINISHED"
        statement.ended.set()

    def _find(self, statement_id: str) -> Statement:
        statement = self._statements.get(statement_id.partition(":")[0])
        if not statement:
            raise ApiError("ResourceNotFoundException", "Query does not exist")
        return statement

    def _result(self, request: Json) -> Json:
        statement = self._find(request["Id"])
        number = request["Id"].partition(":")[2]
        if statement.is_batch and not number:
            raise ApiError("ValidationException", "A batch's results go by sub-statement id")
        index = int(number or 1) - 1
        finished = statement.results if statement.status == "FINISHED" else []
        if not 0 <= index < len(finished) or finished[index].columns is None:
            raise ApiError("ResourceNotFoundException", "Query does not have result")
        return records.page(finished[index], int(request.get("NextToken", 0)))


def _check(request: Json, sqls: list[str]) -> None:
    faults = {
        "Give either WorkgroupName or ClusterIdentifier": (
            ("WorkgroupName" in request) == ("ClusterIdentifier" in request)
        ),
        "Database is required": not request.get("Database"),
        f"A batch has 1 to {MAX_BATCH} statements": not 1 <= len(sqls) <= MAX_BATCH,
        "Cannot process query string larger than 100kB": any(
            len(sql.encode()) > MAX_STATEMENT_BYTES for sql in sqls
        ),
        f"ClientToken has at most {MAX_TOKEN} characters": (
            len(request.get("ClientToken", "")) > MAX_TOKEN
        ),
        "Parameters, sessions and AUTO_COMMIT are not modelled": (
            "Parameters" in request
            or "SessionId" in request
            or request.get("ExecutionMode") == "AUTO_COMMIT"
        ),
    }
    for message, applies in faults.items():
        if applies:
            raise ApiError("ValidationException", message)


def _wait(statement: Statement, request: Json) -> None:
    seconds = request.get("WaitTimeSeconds", 0)
    if seconds > MAX_WAIT_SECONDS:
        raise ApiError("ValidationException", f"WaitTimeSeconds is at most {MAX_WAIT_SECONDS}")
    statement.ended.wait(seconds)


def _describe(statement: Statement) -> Json:
    status, results = statement.status, list(statement.results)
    parts = []
    for index, sql in enumerate(statement.sqls):
        part: Json = {"Id": f"{statement.id}:{index + 1}", "QueryString": sql, "Status": status}
        if index < len(results):
            part["Status"] = "FINISHED"
            part["HasResultSet"] = results[index].columns is not None
            part["ResultRows"] = results[index].count
        elif status == "FAILED" and index == len(results):
            part["Error"] = statement.error
        elif status == "FAILED":
            part["Status"] = "ABORTED"
        parts.append(part)
    answer: Json = {"SubStatements": parts} if statement.is_batch else parts[0]
    answer |= {
        "Id": statement.id,
        "Status": status,
        "Database": statement.database,
        "CreatedAt": statement.created_at,
        "HasResultSet": any(result.columns is not None for result in results),
    }
    if status == "FAILED":
        answer["Error"] = statement.error
    return answer
