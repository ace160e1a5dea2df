name: drop-legacy-flag
objective: The --legacy flag is gone from the code and the manual.
workspace:
  mode: per-run-worktree
  setup: npm ci
tasks:
  - kind: agent
    id: find
    title: Find its uses
    mode: read
    prompt: List the files that read, test or document the --legacy flag.
    output:
      kind: json
      schema: {type: array, items: {type: string}}
  - kind: agent
    id: remove
    title: Remove it
    needs: [find]
    inputs: [{taskId: find}]
    prompt: |
      Remove --legacy from these files, with the code that only it reached.
      Run npm test before you finish. Do not commit.
final: remove
contract:
  criteria:
    - {id: green, text: The tests pass., owners: [remove]}
    - {id: gone, text: No source file mentions the flag., owners: [remove]}
    - {id: manual, text: The manual reads well without it., owners: [remove]}
  checks:
    - {id: test, command: npm test, covers: [green]}
    - id: grep
      command: "sh -c 'test -d src && ! grep -r -e --legacy src'"
      covers: [gone]
