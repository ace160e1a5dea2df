# A daemon that REST clients use with nobody watching. A call that asks waits for
# a person, so the commands that agents need are allowed by rule.
listen: 127.0.0.1:4096
cors: [http://localhost:5173] # a dashboard in development

permission: edits # no client can ask for more

providers:
  openai: {plugin: openai}

models:
  main: openai/gpt-5.6-sol

# The last rule that matches decides.
rules:
  - {permission: bash, pattern: "go build *", action: allow}
  - {permission: bash, pattern: "go test *", action: allow}
  - {permission: bash, pattern: "git push *", action: deny}
  - {permission: edit, pattern: ".github/*", action: deny}

agents:
  build:
    max_steps: 100 # the rest of the built-in profile is kept
  reviewer: # a task picks it with "agent": "reviewer"
    description: Reviews a change and edits nothing.
    permission: plan
    tools: [read, glob, grep, bash]
    prompt: |
      Review the uncommitted change for bugs. Give the file and line of each,
      and an input that shows it. Say nothing about style.

# Who is told when a run needs a person or ends. Try them with `reeve notify test`.
notify:
  - command: [sh, -c, 'notify-send reeve "$REEVE_NOTIFY_TEXT"'] # on a Linux desktop
  # - url: https://ops.example.com/hooks/reeve
  #   secret_env: OPS_HOOK_SECRET
  #   events: [blocked, failed]

sandbox:
  hidden: [~/Documents]

limits:
  tasks_per_run: 200
  concurrent_tasks: 8
