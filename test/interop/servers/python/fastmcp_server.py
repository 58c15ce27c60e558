"""The weather example on FastMCP. Usage: python fastmcp_server.py <port>|stdio"""

import json
import sys
from typing import Annotated, Literal

from fastmcp import Context, FastMCP
from mcp_types import Completion, ToolAnnotations
from pydantic import BaseModel, Field

CELSIUS = {"Lima": 19, "Nairobi": 24, "Oslo": 4}
READ_ONLY = ToolAnnotations(read_only_hint=True)
notes: list[str] = []

server = FastMCP("weather-fastmcp", version="1.0.0")


class Reading(BaseModel):
    city: str
    celsius: float


@server.tool(annotations=READ_ONLY)
def list_cities() -> list[str]:
    """Names the cities that have a station."""
    return list(CELSIUS)


@server.tool(annotations=READ_ONLY)
def get_weather(city: Literal["Lima", "Nairobi", "Oslo"]) -> Reading:
    """Reads the temperature in a city."""
    return Reading(city=city, celsius=CELSIUS[city])


@server.tool(annotations=READ_ONLY)
def get_alerts(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    """Lists the weather alerts of a region."""
    return f"No alerts in {region}."


@server.tool(annotations=READ_ONLY)
async def poll_stations(ctx: Context) -> str:
    """Checks every station, reporting progress."""
    for done, city in enumerate(CELSIUS, start=1):
        await ctx.report_progress(done, len(CELSIUS), city)
    return "Every station answered."


@server.tool()
def add_note(text: str) -> str:
    """Saves a note."""
    notes.append(text)
    return "Saved."


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def delete_notes() -> str:
    """Deletes every note."""
    notes.clear()
    return "Deleted."


@server.resource("weather://notes", mime_type="application/json")
def saved_notes() -> str:
    """The saved notes."""
    return json.dumps(notes)


@server.resource("weather://stations/{city}", mime_type="text/plain")
def station(city: str) -> str:
    """The latest reading of a station."""
    return f"{CELSIUS[city]} °C" if city in CELSIUS else "No reading."


@server.prompt()
def packing_list(city: str) -> str:
    """Asks what to pack for a city."""
    return f"What should I pack for {city}?"


@server.completion()
async def complete(ref, argument, context) -> Completion:
    cities = CELSIUS if argument.name == "city" else []
    return Completion(values=[city for city in cities if city.startswith(argument.value)])


# Showing the banner would also look online for a newer release.
if sys.argv[1] == "stdio":
    server.run("stdio", show_banner=False)
else:
    server.run("http", show_banner=False, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
