// The example server with one fault, to show a failing run: its prompt list has no resultType.
import handle from './index.js';

export default async function handleWithFault(request) {
  const response = await handle(request);
  if (request.headers.get('Mcp-Method') !== 'prompts/list' || !response.ok) return response;
  const message = await response.json();
  delete message.result?.resultType;
  return Response.json(message);
}
