name: task
description: A call that becomes a task. To a client without the extension, that is an unknown resultType.
era: modern
steps:
  - request: { method: tools/call, params: { name: build, arguments: {} } }
    result:
      <<: &task
        taskId: job-1
        createdAt: "2026-08-01T10:00:00Z"
        lastUpdatedAt: "2026-08-01T10:00:00Z"
        ttlMs: 60000
        pollIntervalMs: 200
      resultType: task
      status: working
  - request: &poll { method: tasks/get, params: { taskId: job-1 } }
    result: { <<: *task, resultType: complete, status: working }
  - request: *poll
    result:
      <<: *task
      resultType: complete
      status: completed
      result: { resultType: complete, content: [{ type: text, text: Built. }] }
  - request: { method: tasks/cancel, params: { taskId: job-1 } }
    result: { resultType: complete }
---
name: task-input
description: A task that asks a question on its way.
era: modern
calls:
  - { method: tools/call, params: { name: deploy, arguments: {} }, optional: true }
steps:
  - request: { method: tools/call, params: { name: deploy } }
    result:
      <<: &task
        taskId: job-2
        createdAt: "2026-08-01T10:00:00Z"
        lastUpdatedAt: "2026-08-01T10:00:00Z"
        ttlMs: 60000
        pollIntervalMs: 20
      resultType: task
      status: working
  - request: &poll { method: tasks/get, params: { taskId: job-2 } }
    result:
      <<: *task
      resultType: complete
      status: input_required
      inputRequests:
        approval:
          method: elicitation/create
          params:
            mode: form
            message: Go ahead?
            requestedSchema: { type: object, properties: { confirm: { type: boolean } } }
  - request: { method: tasks/update, params: { taskId: job-2 } }
    result: { resultType: complete }
  - request: *poll
    result:
      <<: *task
      resultType: complete
      status: completed
      result: { resultType: complete, content: [{ type: text, text: Deployed. }] }
  - request: { method: tasks/cancel, params: { taskId: job-2 } }
    result: { resultType: complete }
---
name: task-from-read
description: Only tools/call may return a task.
era: modern
request: { method: resources/read, params: { uri: "file:///a.txt" } }
result:
  resultType: task
  taskId: job-3
  status: working
  createdAt: "2026-08-01T10:00:00Z"
  lastUpdatedAt: "2026-08-01T10:00:00Z"
  ttlMs: 60000
