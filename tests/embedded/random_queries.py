"""Makes random rows, and random queries over them that have one right answer.

DuckDB rounds or overflows where two decimal types have no common one of 38 digits. So the size of
each number is tracked, and casts that only DuckDB sees, between « and », keep it exact.
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

MAX_DIGITS = 38
INTEGER_DIGITS = 18
TABLES = {"sales": 40, "quotes": 15}
# A sum over a join of the tables has at most this many more digits than its terms.
SUM_DIGITS = 3


@dataclass(frozen=True)
class Number:
    sql: str
    whole_digits: int
    scale: int
    is_integer: bool = False


# Each column's precision and scale, and the most digits that its values have before the point.
DECIMALS = {
    "price": (9, 2, 7),
    "rate": (7, 4, 3),
    "units": (12, 0, 12),
    "amount": (18, 4, 14),
    "serial": (19, 0, 19),
    "fine": (38, 20, 3),
    "balance": (38, 6, 22),
    "huge": (38, 2, 36),
}
INTEGERS = {"qty": 2, "big": INTEGER_DIGITS}
TIMESTAMPS = ["opened", "closed"]

# A column takes each of these that it can hold, so that unlike columns have equal values.
NUMBER_FAMILIES = [
    "0 1 2 3 7 9 10 50 100",
    "0.1 0.2 0.3 0.5 0.7 1.1 2.5 3.3 9.5 1.15 2.68 10.01 99.99 9999999.99",
    "0.0001 0.3333 1.005 2.675 999.9999",
    "999999999999 99999999999999.9999 99999999999999.9998 12345678901234.5678 12345678901234.5677",
    "999999999999999 1000000000000000 9007199254740992 9007199254740993 9007199254740992.5",
    "123456789012345678 123456789012345679 9223372036854775807 9223372036854775808",
    "0.10000000000000000001 0.09999999999999999999 0.30000000000000004 0.00000000000000000001",
    "1000000000000000000000 1000000000000000000000.000001 999999999999999999999.999999",
    f"{10**35} {10**35}.01 {10**36 - 1}.99 {10**36 - 1}.98",
]
MOMENTS = [
    "1969-12-31T23:59:59.500Z",
    "2026-03-01T23:59:59.999999Z",
    "2026-03-02T00:00:00Z",
    "2026-03-02T00:00:00.000001Z",
    "2026-03-02T10:00:00Z",
    "2026-03-02T10:00:00.250Z",
    "2026-03-02T10:00:00.250001Z",
    "2026-03-02T10:00:01Z",
]
TAGS = ["north", "North", "south", "10", "9"]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS« NOT DISTINCT FROM»"]


def for_fleet(query):
    return re.sub("«.*?»", "", query)


def for_duckdb(query):
    return re.sub("[«»]", "", query)


def literal(digits):
    whole, _, fraction = digits.lstrip("-").partition(".")
    is_integer = not fraction and int(whole) < 2**63
    sql = f"({digits})" if digits.startswith("-") else digits
    return Number(sql, len(whole), len(fraction), is_integer)


def digits_within(random, whole_digits, scale):
    def fits(digits):
        number = literal(digits)
        return number.whole_digits <= whole_digits and number.scale <= scale

    families = [list(filter(fits, family.split())) for family in NUMBER_FAMILIES]
    digits = random.choice(random.choice([family for family in families if family]))
    return f"-{digits}" if Decimal(digits) and random.random() < 0.3 else digits


def rows(random, count):
    """Each cell is text or None."""

    def row(number):
        cells = {name: digits_within(random, whole, 0) for name, whole in INTEGERS.items()}
        for name, (_, scale, whole) in DECIMALS.items():
            cells[name] = digits_within(random, whole, scale)
        cells |= {name: random.choice(MOMENTS) for name in TIMESTAMPS}
        cells["tag"] = random.choice(TAGS)
        kept = {name: cell if random.random() > 0.12 else None for name, cell in cells.items()}
        return {"id": str(number)} | kept

    return [row(number) for number in range(count)]


def have_common_type(numbers, spare_digits=0):
    whole_digits = max(number.whole_digits for number in numbers) + spare_digits
    return whole_digits + max(number.scale for number in numbers) <= MAX_DIGITS


def at_scale(number, scale):
    return f"«CAST(»{number.sql}« AS DECIMAL({MAX_DIGITS},{scale}))»"


def aligned(numbers):
    """The texts of the numbers, which DuckDB then takes to be of one type."""
    scale = max(number.scale for number in numbers)
    return [at_scale(number, scale) for number in numbers]


def one_of(sql, numbers):
    """An expression that gives any of these numbers."""
    return Number(
        sql,
        max(number.whole_digits for number in numbers),
        max(number.scale for number in numbers),
        all(number.is_integer for number in numbers),
    )


def columns_of(*tables):
    found = []
    for table in tables:
        found += [Number(f"{table}.{name}", whole, 0, True) for name, whole in INTEGERS.items()]
        for name, (_, scale, whole) in DECIMALS.items():
            found.append(Number(f"{table}.{name}", whole, scale))
    return found


class Expressions:
    """Expressions over some numbers, and over the timestamps and tags of some tables."""

    def __init__(self, random, *tables, numbers=None):
        self.random, self.tables = random, tables
        self.numbers = numbers or columns_of(*tables)

    def number(self, depth=2):
        if depth == 0 or self.random.random() < 0.25:
            return self.random.choice(self.numbers)
        forms = [self.arithmetic, self.arithmetic, self.choice, self.call]
        return self.random.choice(forms)(depth - 1)

    def operand(self, depth):
        if self.random.random() < 0.35:
            return literal(digits_within(self.random, self.random.choice([3, 36]), 20))
        return self.number(depth)

    def beside(self, first, count, depth):
        """The first number, and others that DuckDB can compare with it."""
        numbers = [first]
        while len(numbers) < count:
            if have_common_type([*numbers, other := self.operand(depth)]):
                numbers.append(other)
        return numbers

    def summable(self, depth):
        for _ in range(20):
            number = self.number(depth)
            if number.is_integer and number.whole_digits + SUM_DIGITS > INTEGER_DIGITS:
                continue
            if have_common_type([number], SUM_DIGITS):
                return number
        return literal("0.1")

    def arithmetic(self, depth):
        pair = self.beside(self.number(depth), 2, depth)
        self.random.shuffle(pair)
        left, right = pair
        operator = self.random.choice("+-*%")
        first, second = aligned(pair)
        result = one_of("", pair)
        if operator == "*":
            first, second = (at_scale(number, number.scale) for number in pair)
            whole_digits = left.whole_digits + right.whole_digits
            result = replace(result, whole_digits=whole_digits, scale=left.scale + right.scale)
        elif operator == "%":
            # A remainder by zero is null in SQLite.
            second = f"«nullif(»{second}«, 0)»"
        else:
            result = replace(result, whole_digits=result.whole_digits + 1)
        overflows = result.is_integer and result.whole_digits > INTEGER_DIGITS
        if overflows or not have_common_type([result]):
            return self.random.choice(self.numbers)
        return replace(result, sql=f"({first} {operator} {second})")

    def choice(self, depth):
        numbers = self.beside(self.number(depth), 2, depth)
        first, second = aligned(numbers)
        match self.random.randrange(5):
            case 0:
                return one_of(f"coalesce({first}, {second})", numbers)
            case 1:
                nullif = one_of(f"nullif({first}, {second})", numbers)
                return replace(nullif, is_integer=numbers[0].is_integer)
            case 2:
                tested, listed = aligned(self.beside(self.number(0), 2, 0))
                return one_of(
                    f"CASE {tested} WHEN {listed} THEN {second} ELSE {first} END", numbers
                )
            case 3:
                return replace(
                    numbers[0], sql=f"CASE WHEN {self.test(0)} THEN {numbers[0].sql} END"
                )
        return one_of(f"CASE WHEN {self.test(depth)} THEN {first} ELSE {second} END", numbers)

    def call(self, depth):
        number = self.number(depth)
        exact = at_scale(number, number.scale)
        scale = self.random.choice([0, 1, 2, 3, 19])
        rounded = Number("", number.whole_digits + 1, min(scale, number.scale))
        forms = [replace(number, sql=f"abs({exact})"), replace(number, sql=f"(- {exact})")]
        # SQLite rounds an integer to a float.
        if have_common_type([number], 1) and not number.is_integer:
            forms.append(replace(rounded, sql=f"round({exact}, {scale})"))
        if have_common_type([cast := replace(rounded, scale=scale)]):
            forms.append(replace(cast, sql=f"CAST({exact} AS DECIMAL({MAX_DIGITS},{scale}))"))
        if number.whole_digits < INTEGER_DIGITS:
            forms.append(Number(f"CAST({exact} AS BIGINT)", rounded.whole_digits, 0, True))
        return self.random.choice(forms)

    def aggregate(self, over=""):
        name = self.random.choice(["min", "max", "sum", "sum", "count"])
        distinct = "DISTINCT " if not over and self.random.random() < 0.25 else ""
        only = f" FILTER (WHERE {self.test(0)})" if self.random.random() < 0.15 else ""
        number = self.summable(1) if name == "sum" else self.number(1)
        sql = f"{name}({distinct}{number.sql}){only}{over}"
        if name == "count":
            return Number(sql, SUM_DIGITS, 0, True)
        more_digits = SUM_DIGITS if name == "sum" else 0
        return replace(number, sql=sql, whole_digits=number.whole_digits + more_digits)

    def column(self, *names):
        return f"{self.random.choice(self.tables)}.{self.random.choice(names)}"

    def moment_literal(self):
        stored = self.random.choice(MOMENTS)
        spaced = stored.replace("T", " ").removesuffix("Z")
        return "'" + self.random.choice([stored, spaced, spaced[:19], spaced[:10]]) + "'"

    def moment(self):
        first = self.column(*TIMESTAMPS)
        second = self.random.choice([self.column(*TIMESTAMPS), self.moment_literal()])
        return self.random.choice(
            [
                first,
                first,
                f"coalesce({first}, {second})",
                f"nullif({first}, {second})",
                f"CASE WHEN {self.column('qty')} > 2 THEN {first} ELSE {second} END",
            ]
        )

    def value(self):
        return self.moment() if self.tables and self.random.random() < 0.2 else self.number().sql

    def test(self, depth=1):
        if depth and self.random.random() < 0.25:
            joint = self.random.choice(["AND", "OR", "OR NOT"])
            return f"({self.test(depth - 1)} {joint} {self.test(depth - 1)})"
        chance = self.random.random() if self.tables else 1
        if chance < 0.05:
            first, second, third = self.column("tag"), *(f"'{tag}'" for tag in TAGS[2:4])
        elif chance < 0.25:
            first, third = self.moment(), self.moment_literal()
            second = self.random.choice([self.moment(), self.moment_literal()])
        else:
            first, second, third = aligned(self.beside(self.number(depth), 3, depth))
        negation = self.random.choice(["", "NOT "])
        match self.random.randrange(8):
            case 0:
                return f"({first} {negation}BETWEEN {second} AND {third})"
            case 1:
                return f"({first} {negation}IN ({second}, {third}))"
        return f"({first} {self.random.choice(COMPARISONS)} {second})"


class Queries:
    """A query has a total order if it ends in an ORDER BY, and otherwise has no order."""

    def __init__(self, random):
        self.random = random
        self.sales, self.quotes = Expressions(random, "s"), Expressions(random, "q")

    def direction(self):
        return self.random.choice(["", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST"])

    def limit(self):
        return self.random.choice(["", " LIMIT 1", " LIMIT 7", " LIMIT 9 OFFSET 4"])

    def pair(self):
        """A number of each table, and what gives either."""
        while True:
            numbers = [self.sales.number(1), self.quotes.number(1)]
            if have_common_type(numbers):
                return *aligned(numbers), one_of("v", numbers)

    def compared_values(self):
        if self.random.random() < 0.2:
            return self.sales.moment(), self.quotes.moment()
        return self.pair()[:2]

    def filters(self):
        values = f"{self.sales.value()} AS v, {self.sales.value()} AS w"
        return f"SELECT s.id, {values} FROM curated.sales s WHERE {self.sales.test(2)}"

    def orders(self):
        term = self.random.choice(["v", "2", self.sales.value()])
        return (
            f"SELECT s.id, {self.sales.value()} AS v FROM curated.sales s"
            f" ORDER BY {term}{self.direction()}, s.id{self.limit()}"
        )

    def groups(self):
        key = self.random.choice(["s.tag", self.sales.value(), self.sales.value()])
        totals = Expressions(self.random, numbers=[self.sales.aggregate() for _ in range(3)])
        moment = f"{self.random.choice(['min', 'max'])}({self.sales.moment()})"
        having = self.random.choice(["", f" HAVING {totals.test(0)}"])
        term = self.random.choice(["v", "m", "1", totals.number(0).sql])
        return (
            f"SELECT {key} AS k, {totals.number(1).sql} AS v, {moment} AS m, count(*) AS n"
            f" FROM curated.sales s GROUP BY {self.random.choice(['1', 'k', key])}{having}"
            f" ORDER BY {term}{self.direction()}, k{self.limit()}"
        )

    def quotients(self):
        """DuckDB gives floats. No mean of so few prices can be as near as that to the bound."""
        dividend, divisor = self.sales.number(1), self.sales.number(0)
        while dividend.is_integer:
            dividend = self.sales.number(1)
        bound = self.random.choice(["0.3000001", "-9.5000001", "50.0000001"])
        return (
            f"SELECT s.tag, avg({self.sales.summable(0).sql}) AS mean,"
            f" max({dividend.sql} / nullif({at_scale(divisor, divisor.scale)}, 0)) AS ratio"
            " FROM curated.sales s GROUP BY 1"
            f" HAVING avg(s.price) {self.random.choice('<>')} {bound}"
        )

    def joins(self):
        both = Expressions(self.random, "s", "q")
        kind = self.random.choice(["", "LEFT ", "RIGHT ", "FULL "])
        left, right = self.compared_values()
        condition = self.random.choice(
            [
                f"ON {left} = {right}",
                f"ON {left} {self.random.choice('<>')} {right} AND s.tag = q.tag",
                f"USING ({self.random.choice([*DECIMALS, *TIMESTAMPS])})",
            ]
        )
        return (
            f"SELECT s.id AS sale, q.id AS quote, {both.value()} AS v"
            f" FROM curated.sales s {kind}JOIN curated.quotes q {condition}"
        )

    def subqueries(self):
        left, right = self.compared_values()
        negation, operator = self.random.choice(["", "NOT "]), self.random.choice(COMPARISONS)
        quotes, extreme = "FROM curated.quotes q", self.random.choice(["min", "max"])
        alike = f"{quotes} WHERE q.tag = s.tag"
        condition = self.random.choice(
            [
                f"{left} {negation}IN (SELECT {right} {quotes} WHERE {self.quotes.test(0)})",
                f"{negation}EXISTS (SELECT 1 {alike} AND {left} {operator} {right})",
                f"{left} {operator} (SELECT {extreme}({right}) {alike})",
                f"{left} {operator} (SELECT {right} {quotes} ORDER BY 1 DESC LIMIT 1 OFFSET 5)",
            ]
        )
        total = f"(SELECT {self.quotes.aggregate().sql} {quotes} WHERE q.id < s.id)"
        return f"SELECT s.id, {total} AS v FROM curated.sales s WHERE {condition}"

    def nested(self):
        first, second = self.sales.number(), self.sales.aggregate(" OVER (PARTITION BY s.tag)")
        inner = f"SELECT s.id, {first.sql} AS a, {second.sql} AS b FROM curated.sales s"
        outer = Expressions(
            self.random, numbers=[replace(first, sql="a"), replace(second, sql="b")]
        )
        before, source = self.random.choice(
            [
                ("", f"({inner}) t"),
                (f"WITH t AS ({inner}) ", "t"),
                (f"WITH u (id, a, b) AS MATERIALIZED ({inner}), t AS (SELECT * FROM u) ", "t"),
            ]
        )
        return (
            f"{before}SELECT id, {outer.number().sql} AS v FROM {source} WHERE {outer.test()}"
            f" ORDER BY v{self.direction()}, id{self.limit()}"
        )

    def compounds(self):
        def compound(left, right):
            first = f"SELECT {left} AS v FROM curated.sales s"
            return f"{first} {word} SELECT {right} FROM curated.quotes q"

        word = self.random.choice(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
        if self.random.random() < 0.6:
            term = self.random.choice(["v", "1"]) + self.direction()
            return f"{compound(*self.compared_values())} ORDER BY {term}{self.limit()}"
        left, right, either = self.pair()
        outer = Expressions(self.random, numbers=[either])
        return f"SELECT DISTINCT v FROM ({compound(left, right)}) t WHERE {outer.test()}"

    def windows(self):
        partition = self.random.choice(
            ["", "PARTITION BY s.tag ", f"PARTITION BY {self.sales.value()} "]
        )
        with_ties = f"{partition}ORDER BY {self.sales.value()}{self.direction()}"
        total_order = f"{with_ties}, s.id"
        frame = self.random.choice(["2 PRECEDING AND CURRENT ROW", "1 FOLLOWING AND 3 FOLLOWING"])
        neighbour = self.random.choice(["lag", "lead", "first_value"])
        calls = [
            f"{self.random.choice(['rank', 'dense_rank'])}() OVER ({with_ties})",
            f"{neighbour}({self.sales.value()}) OVER ({total_order})",
            self.sales.aggregate(f" OVER ({with_ties})").sql,
            self.sales.aggregate(f" OVER ({total_order} ROWS BETWEEN {frame})").sql,
        ]
        first, second = self.random.sample(calls, 2)
        return (
            f"SELECT s.id, {first} AS v, {second} AS w FROM curated.sales s"
            f" ORDER BY v{self.direction()}, s.id"
        )


SHAPES = [
    Queries.filters,
    Queries.orders,
    Queries.groups,
    Queries.quotients,
    Queries.joins,
    Queries.subqueries,
    Queries.nested,
    Queries.compounds,
    Queries.windows,
]


def is_ordered(query):
    return " ORDER BY " in outside_parentheses(for_fleet(query))


def outside_parentheses(text):
    while "(" in text:
        text = re.sub(r"\([^()]*\)", "", text)
    return text
