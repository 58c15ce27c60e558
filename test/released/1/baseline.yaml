# Known findings, which do not fail the job. An entry can also have a reason and expires (YYYY-MM-DD).
version: 1
findings:
  - rule: result.type-present
    case: golden-list-prompts
    path: result.resultType
