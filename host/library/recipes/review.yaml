name: review
description: Review a change from three sides, verify each finding on its own, and write one report.

params:
  target:
    description: What to review, such as a branch, a range of commits or a folder.
    default: the current change

objective: "Review {{params.target}}, and report only the defects that are real."

# Never wait for a person: a call that would need approval is refused instead.
unattended: true

workspace:
  mode: read-only

tasks:
  - kind: agent
    id: scope
    title: Find what to review
    prompt: |
      Work out exactly what is to be reviewed, so that several reviewers look at the same thing.

      "The current change" is the uncommitted work, untracked files included, apart from
      .reeve; if there is none, the commits of this branch that the default branch lacks; if
      there are none, the last commit. If the target names nothing that exists, give up.

      Do not review it. End with the exact git commands that show it, with commits as hashes,
      the files involved, and what it is meant to do. Say if the files on disk are not the
      ones under review, and how to read those that are.

  - kind: agent
    id: correctness
    title: Review correctness
    needs: [scope]
    prompt: |
      Review what the task scope describes, for correctness alone: wrong logic, boundaries,
      empty and missing values, errors that are lost, races, leaked resources, and callers
      whose assumptions no longer hold.

      [[include "how to review" 6]]
    output:
      kind: json
      schema: &findings
        type: array
        items:
          type: object
          required: [file, line, severity, claim, scenario]
          properties:
            file: {type: string}
            line: {type: integer}
            severity: {enum: [high, medium, low]}
            claim: {type: string, description: "The defect, in one sentence."}
            scenario: {type: string, description: "The input or state, and what then goes wrong."}

  - kind: agent
    id: security
    title: Review security
    needs: [scope]
    prompt: |
      Review what the task scope describes, for security and robustness alone. Follow outside
      input to where it is used: injection, paths, missing checks of authority, secrets that
      leak, data that can be lost, and time or memory that an input can blow up.

      [[include "how to review" 6]]
    output: {kind: json, schema: *findings}

  - kind: agent
    id: contracts
    title: Review tests and compatibility
    needs: [scope]
    prompt: |
      Review what the task scope describes, for the promises that it makes and breaks: changes
      to interfaces, stored data or configuration that hurt existing users, documentation
      that is now wrong, tests that were weakened or cannot fail, and risky behaviour with no test.

      [[include "how to review" 6]]
    output: {kind: json, schema: *findings}

  - kind: agent
    id: collect
    title: Collect the findings
    needs: [correctness, security, contracts]
    inputs: [{taskId: correctness}, {taskId: security}, {taskId: contracts}]
    prompt: |
      Make one list of the reviewers' findings. Join those that have the same cause, keeping
      the clearest scenario. Do not judge them, drop any or add your own.

      Put the 24 most severe in `verify`, the worst first, and all others in `overflow`.
      Either list may be empty.
    output:
      kind: json
      schema:
        type: object
        required: [verify, overflow]
        properties:
          verify:
            maxItems: 24
            allOf: [*findings]
          overflow: *findings

  - kind: map
    id: verify
    title: Verify each finding
    needs: [collect]
    inputs: [{taskId: scope}]
    map:
      source: {taskId: collect, path: verify}
      maxItems: 24
      taskTemplate:
        title: Verify a finding
        prompt: |
          Your item is a reviewer's claim about what the task scope describes. Reviewers are
          often wrong, so try to refute it.

          Read the code yourself and follow the scenario step by step. Look for the guard, the
          caller or the type that makes it impossible. Run it if you can, keeping files in
          $TMPDIR. If a change is under review, see whether the defect was there before it.

          It is `confirmed` only if you followed or ran it to the wrong result, `refuted` if you
          found why it cannot happen, and otherwise `uncertain`. Judge its severity afresh.
        output:
          kind: json
          schema:
            type: object
            required: [claim, verdict, severity, evidence]
            properties:
              claim: {type: string, description: "The finding, with its file and line."}
              verdict: {enum: [confirmed, refuted, uncertain]}
              severity: {enum: [high, medium, low]}
              evidence: {type: string, description: "What you read or ran, and what it showed."}
              remedy: {type: string, description: "The smallest fix, if it is confirmed."}

  - kind: agent
    id: report
    title: Write the report
    needs: [verify]
    inputs: [{taskId: scope}, {taskId: verify}, {taskId: collect, path: overflow}]
    prompt: |
      Write the review for the author, in Markdown, from the verdicts below. Add no finding.

      Begin with one sentence on what was reviewed and whether anything must be fixed. Then
      give each confirmed finding, the worst first: its file and line, what goes wrong and
      when, and the fix. List the uncertain ones apart, then the overflow, marked as not
      verified. Of the refuted ones give only their number.

      If there are no findings, say so in two lines, and do not pad the report.

final: report
