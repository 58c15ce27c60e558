"""A probe for the Python SDK, mcp 2.x. It uses the version that the interpreter has installed."""

import asyncio
import json
import sys
from importlib.metadata import version

from mcp import Client, types

LISTS = {
    "tools/list": ("list_tools", "tools"),
    "prompts/list": ("list_prompts", "prompts"),
    "resources/list": ("list_resources", "resources"),
    "resources/templates/list": ("list_resource_templates", "resource_templates"),
}


async def decline(context, params):
    return types.ElicitResult(action="decline")


async def list_all(fetch, member):
    result = page = await fetch()
    while page.next_cursor is not None:
        page = await fetch(cursor=page.next_cursor)
        result = result.model_copy(update={member: getattr(result, member) + getattr(page, member)})
    return result


async def perform(client, method, params):
    if method in LISTS:
        name, member = LISTS[method]
        return await list_all(getattr(client, name), member)
    if method == "tools/call":
        return await client.call_tool(params["name"], params.get("arguments"))
    if method == "prompts/get":
        return await client.get_prompt(params["name"], params.get("arguments"))
    if method == "resources/read":
        return await client.read_resource(params["uri"])
    if method == "completion/complete":
        request = types.CompleteRequestParams.model_validate(params)
        return await client.complete(request.ref, params["argument"], params.get("context", {}).get("arguments"))
    raise ValueError(f"this probe cannot call {method}")


async def main():
    calls = json.load(sys.stdin.buffer)["calls"]
    info = types.Implementation(name="mcp", version=version("mcp"))
    lines = []
    try:
        async with Client(sys.argv[-1], client_info=info, elicitation_callback=decline) as client:
            for call in calls:
                try:
                    result = await perform(client, call["method"], call.get("params", {}))
                    lines.append({"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)})
                except Exception as error:
                    lines.append({"error": repr(error)})
    except Exception as error:
        # The connection failed, and with it every call that is left.
        lines += [{"error": repr(error)}] * (len(calls) - len(lines))
    for line in lines:
        print(json.dumps(line))


asyncio.run(main())
