name: request-state
description: Two rounds that carry only state, then a call that must carry none.
era: modern
steps:
  - request: { method: tools/call, params: { name: slow, arguments: {} } }
    result:
      resultType: input_required
      requestState: ' { "round": 1.0, "note": "é\u00e9+/=" } '
      _meta: { io.modelcontextprotocol/serverInfo: { name: rounds, version: 1.0.0 } }
  - request: { method: tools/call, params: { name: slow, requestState: first } }
    result: { resultType: input_required, requestState: cm91bmQgdHdv== }
  - request: { method: tools/call, params: { name: slow, requestState: second } }
    result: { resultType: complete, content: [{ type: text, text: Finished. }] }
  - request: { method: tools/call, params: { name: other, arguments: {} } }
    result: { resultType: complete, content: [{ type: text, text: Unrelated. }] }
---
name: elicitation
description: A form with state and then one without, and a form that names no mode.
era: modern
steps:
  - request: { method: tools/call, params: { name: book, arguments: {} } }
    result:
      resultType: input_required
      requestState: asked-once
      _meta: { io.modelcontextprotocol/serverInfo: { name: rounds, version: 1.0.0 } }
      inputRequests:
        first-question: &form
          method: elicitation/create
          params:
            mode: form
            message: Go ahead?
            requestedSchema: &schema { type: object, properties: { confirm: { type: boolean } } }
  - request: { method: tools/call, params: { name: book, requestState: asked-once } }
    result: { resultType: input_required, inputRequests: { second-question: *form } }
  - request: { method: tools/call, params: { name: book, inputResponses: {} } }
    result: { resultType: complete, content: [{ type: text, text: Booked. }] }
  - request: { method: tools/call, params: { name: modeless, arguments: {} } }
    result:
      resultType: input_required
      inputRequests:
        question: { method: elicitation/create, params: { message: Go ahead?, requestedSchema: *schema } }
  - request: { method: tools/call, params: { name: modeless, inputResponses: {} } }
    result: { resultType: complete, content: [{ type: text, text: Done. }] }
---
name: sampling-and-roots
description: A client that supports neither fails these calls, or hands them on unfinished.
era: modern
steps:
  - request: { method: tools/call, params: { name: summarise, arguments: {} } }
    result:
      resultType: input_required
      inputRequests:
        summary:
          method: sampling/createMessage
          params: { maxTokens: 50, messages: [{ role: user, content: { type: text, text: Sum up. } }] }
  - request: { method: tools/call, params: { name: summarise, inputResponses: {} } }
    result: { resultType: complete, content: [{ type: text, text: Summed up. }] }
  - request: { method: tools/call, params: { name: search, arguments: {} } }
    result: { resultType: input_required, inputRequests: { folders: { method: roots/list, params: {} } } }
  - request: { method: tools/call, params: { name: search, inputResponses: {} } }
    result: { resultType: complete, content: [{ type: text, text: Searched. }] }
