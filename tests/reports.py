"""A workshop's charges, as an accounts program prints them: a report around a table."""

PREAMBLE = ("Workshop charges", "Printed,2026-03-09", "")
HEADER = "Asset,Depot,Cost,Discount"
ROWS = (
    'V1,Graz,"$1,240.50",12.5%',
    "V2,Leeds,($75.25),0%",
    "V3,Oslo,$310.00,5%",
    "V4,Graz,$24.75,5%",
)
COSTS_QUERY = "SELECT COUNT(*), CAST(SUM(cost) AS FLOAT8) FROM curated.vehicles"


def report(*, preamble=PREAMBLE, header=HEADER, rows=ROWS, total="$1,500.00"):
    total_row = f'Total,,"{total}"' + "," * (header.count(",") - 2)
    lines = (*preamble, header, *rows, total_row, "", "Charges exclude tax.")
    return "".join(f"{line}\n" for line in lines)
