"""A probe for the Python SDK, mcp 2.x. It uses the version that the interpreter has installed."""

import asyncio
import json
import sys
from importlib.metadata import version

import httpx2
from mcp import Client, types
from mcp.client.oauth import BrowserAuth, RegisteredClient, ServerSettings

LISTS = {
    "tools/list": ("list_tools", "tools"),
    "prompts/list": ("list_prompts", "prompts"),
    "resources/list": ("list_resources", "resources"),
    "resources/templates/list": ("list_resource_templates", "resource_templates"),
}


async def decline(context, params):
    return types.ElicitResult(action="decline")


async def browse(url):
    """Stands in for the browser: the authorization server redirects at once."""
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
        await browser.get(url)


def auth_for(url, oauth):
    settings = {}
    if "clientId" in oauth:
        client = RegisteredClient(issuer=oauth["issuer"], client_id=oauth["clientId"], client_secret=oauth["clientSecret"])
        settings[url] = ServerSettings(client=client)
    document = oauth.get("clientMetadataUrl")
    return BrowserAuth("probe", client_metadata_url=document, server_settings=settings, open_url=browse)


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
    given = json.load(sys.stdin.buffer)
    calls = given["calls"]
    url = sys.argv[-1]
    info = types.Implementation(name="mcp", version=version("mcp"))
    auth = auth_for(url, given.get("oauth", {}))
    try:
        async with Client(url, client_info=info, elicitation_callback=decline, auth=auth) as client:
            while calls:
                try:
                    result = await perform(client, calls[0]["method"], calls[0].get("params", {}))
                    line = {"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}
                except Exception as error:
                    line = {"error": repr(error)}
                print(json.dumps(line), flush=True)
                calls.pop(0)
    except Exception as error:
        # The connection failed, and with it every call that is left.
        for _ in calls:
            print(json.dumps({"error": repr(error)}))


asyncio.run(main())
