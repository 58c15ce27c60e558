name: negative-foreign-origin
era: modern
transport: http
rule: http.origin-refused
each: foreign-origin
headers: { Origin: "{{item.origin}}" }
expect:
  - status: 403
  - { status: 401, because: authentication may come first }
---
name: negative-get
era: modern
transport: http
rule: http.get-405
requires: modern-only
httpMethod: GET
expect: { status: [405, 401] }
---
name: negative-delete
era: modern
transport: http
rule: http.delete-405
requires: modern-only
httpMethod: DELETE
expect: { status: [405, 401] }
