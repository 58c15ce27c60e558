name: golden-task-cancelled
era: modern
each: task
meta: { io.modelcontextprotocol/clientCapabilities: "{{item.capabilities}}" }
steps:
  - label: tasks/cancel
    request: { method: tasks/cancel, params: { taskId: "{{item.taskId}}" } }
  - label: tasks/get
    request: { method: tasks/get, params: { taskId: "{{item.taskId}}" } }
  - label: tasks/get
    request: { method: tasks/get, params: { taskId: "{{item.taskId}}" } }
