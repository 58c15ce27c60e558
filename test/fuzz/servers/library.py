"""A library on the Python SDK or FastMCP, with bugs that can be switched on by name. With none it is sound.

Usage: python library.py <mcp|fastmcp> [bug...]
"""

import asyncio
import os
import random
import statistics
import sys
from datetime import date, datetime, timezone
from typing import Annotated, Literal

from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field

if sys.argv[1] == "fastmcp":
    from fastmcp import FastMCP
    from fastmcp.exceptions import ToolError

    server = FastMCP("library", version="1.0.0")
    options = {"show_banner": False, "log_level": "CRITICAL"}
else:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("library", version="1.0.0", log_level="CRITICAL")
    options = {}

bug = set(sys.argv[2:]).__contains__
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True))

books = {
    number: {"title": f"Volume {number}", "year": 1990 + number, "ratings": [3, 4], "added": datetime(2024, 1, number, tzinfo=timezone.utc)}
    for number in range(1, 13)
}
if bug("no-ratings"):
    books[11]["ratings"] = []
if bug("naive-time"):
    books[6]["added"] = datetime(2024, 1, 6)
if bug("missing-year"):
    books[9]["year"] = None
loans: dict[int, dict] = {}
overdue: list[int] = []
shared = {}


class Book(BaseModel):
    title: str
    added: datetime


def book(book_id: int) -> dict:
    if book_id not in books:
        raise ToolError(f"There is no book {book_id}.")
    return books[book_id]


def loan(loan_id: int) -> dict:
    if loan_id not in loans:
        raise ToolError(f"There is no loan {loan_id}.")
    return loans[loan_id]


@reads
async def list_books(page: Annotated[int, Field(ge=1)] = 1) -> dict:
    pages = [list(books)[start : start + 5] for start in range(0, len(books), 5)]
    shown = pages[page - 1] if bug("page-past-the-end") or page <= len(pages) else []
    return {"books": [{"book_id": number} for number in shown], "page": page, "pages": len(pages)}


@reads
async def get_book(book_id: int) -> Book:
    return Book(**book(book_id))


@reads
async def get_rating(book_id: int) -> float:
    return statistics.mean(book(book_id)["ratings"])


@reads
async def get_age(book_id: int) -> int:
    return 2030 - book(book_id)["year"]


@reads
async def search_books(text: str, genre: str | None = None) -> list[str]:
    if bug("none-default"):
        genre.lower()
    return [one["title"] for one in books.values() if text.lower() in one["title"].lower()]


@reads
async def cite(author: str, style: Literal["apa", "mla", "chicago"] = "apa") -> str:
    marks = {"apa": ".", "mla": ",", **({} if bug("missing-key") else {"chicago": ";"})}
    return author + marks[style]


@reads
async def shelf_mark(title: str) -> str:
    return title.encode("ascii", "strict" if bug("ascii-only") else "ignore").decode().upper()


@reads
async def renewal_day(start: date) -> str:
    if start.year == 9999:
        raise ToolError("That is too late.")
    return str(start.replace(year=start.year + 1, day=start.day if bug("leap-day") else min(start.day, 28)))


@reads
async def split_fine(cents: int, readers: Annotated[int, Field(ge=0)]) -> int:
    if readers == 0 and not bug("zero-readers"):
        raise ToolError("Cannot divide by zero.")
    return cents // readers


@reads
async def reserve_check(book_id: int) -> str:
    own = shared if bug("shared-state") else {}
    own["title"] = book(book_id)["title"]
    await asyncio.sleep(0.005)
    return f"{own['title']} is free."


@reads
async def branch_hours(branch: Literal["east", "west"]) -> str:
    if branch == "west" and bug("exits"):
        os._exit(3)
    return "9 to 5"


@reads
async def partner_catalogue(isbn: str) -> str:
    """Sound, but its upstream fails now and then."""
    if random.random() < 0.3:
        raise ToolError("The partner did not answer. Try again.")
    return f"{random.randint(0, 3)} copies"


@reads
async def last_failure() -> str:
    return "Traceback (most recent call last):\n  File \"sync.py\"\nAttributeError: 'NoneType' object has no attribute 'id'"


@server.tool()
async def create_loan(reader: str, days: int | None = 14) -> dict:
    number = max([100, *overdue]) + 1
    loans[number] = {"reader": reader, "days": days}
    overdue.append(number)
    return {"loan_id": number}


@reads
async def get_loan(loan_id: int) -> str:
    days = loan(loan_id)["days"]
    return f"{days * 24 if bug('stored-none') or days else 0} hours"


@reads
async def list_readers() -> list[str]:
    return [loans[number]["reader"] for number in overdue if bug("dangling-id") or number in loans]


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
async def delete_loan(loan_id: int) -> str:
    if not bug("delete-unknown"):
        loan(loan_id)
    del loans[loan_id]
    return "Returned."


server.run("stdio", **options)
