name: negative-unknown-task
era: modern
requires: tasks
meta:
  io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } }
expect: { error: -32602 }
steps:
  - label: tasks/get
    rule: tasks.get-unknown
    request: { method: tasks/get, params: { taskId: mcp-conform-no-such-task } }
  - label: tasks/update
    rule: tasks.write-unknown
    request: { method: tasks/update, params: { taskId: mcp-conform-no-such-task, inputResponses: {} } }
  - label: tasks/cancel
    rule: tasks.write-unknown
    request: { method: tasks/cancel, params: { taskId: mcp-conform-no-such-task } }
---
name: negative-task-method-undeclared
era: modern
rule: tasks.methods-need-declaration
requires: tasks
expect:
  - error: -32021
  - { error: -32602, because: the task is unknown too and no order is given }
steps:
  - { label: tasks/get, request: { method: tasks/get, params: { taskId: mcp-conform-no-such-task } } }
  - { label: tasks/cancel, request: { method: tasks/cancel, params: { taskId: mcp-conform-no-such-task } } }
  - label: tasks/update
    request: { method: tasks/update, params: { taskId: mcp-conform-no-such-task, inputResponses: {} } }
---
name: negative-task-listen-undeclared
era: modern
rule: tasks.listen-needs-declaration
requires: tasks
request: { method: subscriptions/listen, params: { notifications: { taskIds: [mcp-conform-no-such-task] } } }
expect:
  - error: -32021
  - { error: -32601, because: subscriptions are optional }
---
name: negative-tasks-result
era: modern
rule: tasks.result-method-removed
requires: tasks
meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } }
request: { method: tasks/result, params: { taskId: mcp-conform-no-such-task } }
expect: { error: -32601 }
---
name: negative-tasks-list
era: modern
rule: policy.tasks-list
meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } }
request: { method: tasks/list }
expect: { error: -32601 }
---
name: negative-task-undeclared
era: modern
each: task
rule: tasks.methods-need-declaration
expect: { error: -32021 }
steps:
  - label: tasks/get
    request: { method: tasks/get, params: { taskId: "{{item.taskId}}" } }
  - label: tasks/update
    request:
      method: tasks/update
      params: { taskId: "{{item.taskId}}", inputResponses: { mcp-conform-unasked: { action: decline } } }
  - label: tasks/cancel
    request: { method: tasks/cancel, params: { taskId: "{{item.taskId}}" } }
---
name: negative-task-name-mismatch
era: modern
each: task
rule: tasks.name-mismatch
transport: http
meta: { io.modelcontextprotocol/clientCapabilities: "{{item.capabilities}}" }
headers: { Mcp-Name: mcp-conform-other-task }
expect: { status: 400, error: -32020 }
steps:
  - label: tasks/get
    request: { method: tasks/get, params: { taskId: "{{item.taskId}}" } }
  - label: tasks/update
    request:
      method: tasks/update
      params: { taskId: "{{item.taskId}}", inputResponses: { mcp-conform-unasked: { action: decline } } }
  - label: tasks/cancel
    request: { method: tasks/cancel, params: { taskId: "{{item.taskId}}" } }
  - label: tasks/get
    headers: { Mcp-Name: null }
    request: { method: tasks/get, params: { taskId: "{{item.taskId}}" } }
  - label: tasks/update
    headers: { Mcp-Name: null }
    request:
      method: tasks/update
      params: { taskId: "{{item.taskId}}", inputResponses: { mcp-conform-unasked: { action: decline } } }
  - label: tasks/cancel
    headers: { Mcp-Name: null }
    request: { method: tasks/cancel, params: { taskId: "{{item.taskId}}" } }
