name: feature
description: Plan a feature, ask you to approve the plan, then implement, test and review it.

params:
  goal:
    description: What to build, and how to tell that it works.

objective: "Build this feature: {{params.goal}}"

[[template "workspace"]]

tasks:
  - kind: agent
    id: plan
    title: Plan the change
    mode: read
    prompt: |
      Write the plan for this feature. A person will approve or reject it in a minute or
      two, and an engineer who has seen nothing but the plan will carry it out.

      First read the code that it touches, its callers and its tests, and find the existing
      feature that is most like it. Settle by looking whatever can be settled by looking.
      You cannot ask: where the goal leaves a choice, make it, and list it as a decision.

      Keep to one page, in this order:

      - Behaviour: what a user can do afterwards, with an example, and what is left out.
      - Decisions: each choice that the person might make otherwise, and your reason.
      - Steps: the changes in order, with the files of each.
      - Tests: the cases that will show it works, errors and limits included.
      - Risks: what could break for existing users, data or callers.

      Choose the smallest design that meets the goal. Commands will be offline, so plan on
      the dependencies that the project already has. Your final message is the plan alone.

  - kind: human
    id: approve
    title: Approve the plan
    needs: [plan]
    inputs: [{taskId: plan}]
    prompt: >-
      Approve to have this plan carried out. A note that you give with your approval
      goes to the engineer, and overrides the plan.

  - kind: agent
    id: implement
    title: Implement it
    needs: [approve]
    inputs: &brief [{taskId: plan}, {taskId: approve, required: false}]
    prompt: |
      Carry out the approved plan, which is the output of the task plan. The output of the
      task approve, if there is any, is the person's note on it: where the two differ about
      what to build, the note holds.

      Follow the conventions of the code around you, and reuse what is there. Write the
      plan's tests along with the code, and update the documentation that the change makes
      wrong. Leave no stub, and add nothing that the plan does not ask for. If a step turns
      out to be mistaken, take the nearest way to the same behaviour, and say so.

      If verification has rejected an earlier attempt, its changes are still here: mend what
      it names. Finish with all the tests passing.

      End with what you changed, where you departed from the plan, and what the tests showed.

      [[include "ground rules" 6]]

  - kind: agent
    id: test
    title: Test it
    needs: [implement]
    inputs: *brief
    prompt: |
      Someone else has implemented the plan below. Find out whether it works.

      Work from the goal, the plan and the person's note, not from the code: list what they
      promise, then see which promises no test would miss if they were broken. Use the
      feature as a user would. Try empty, wrong and extreme input, and the paths that fail.

      Add the tests that are missing, in the project's style, and none that cannot fail.
      Where one shows a defect, fix the code. Finish with all the tests passing.

      End with what you tried, what you found, and what remains untested.

      [[include "ground rules" 6]]

  - kind: agent
    id: review
    title: Review it
    needs: [test]
    inputs: *brief
    prompt: |
      Review the whole change, new files included, as the maintainer who will have to live
      with it. Read the code around each hunk, and the callers of what has changed.

      Look for wrong behaviour, unhandled errors, unsafe use of input, breaks for existing
      callers, parts of the plan that are missing, logic that the project already had, and
      leftovers. Confirm each defect, then mend it with the smallest change. Leave matters
      of taste alone: a sound change needs no edit. If you edit, run all the tests again.

      End with a summary for the person who will merge it: what the feature does, where it
      departs from the plan, what you mended, and what deserves their own look.

      [[include "ground rules" 6]]

final: review

# A repair goes to implement, so what it changes is tested and reviewed again.
contract:
  criteria:
    - id: tests-pass
      text: The project's tests pass.
      owners: [implement]
    - id: goal-met
      text: >-
        The feature does what the objective and the approved plan say, as amended by the
        output of the task approve, with no stub and no unrelated change. Installed packages,
        caches and what the test command itself leaves are no part of the change.
      owners: [implement]
    - id: tested
      text: Tests that the test command runs exercise the new behaviour, and would fail without it.
      owners: [implement]
    - id: tests-intact
      text: >-
        [[include "honest tests" 8]]
      owners: [implement]
  [[template "checks"]]
