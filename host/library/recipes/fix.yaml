name: fix
description: Reproduce a bug with a failing test, fix its cause, and run the tests.

params:
  bug:
    description: What goes wrong, and what should happen instead.

objective: "Fix this bug: {{params.bug}}"

[[template "workspace"]]

tasks:
  - kind: agent
    id: reproduce
    title: Reproduce the bug
    prompt: |
      Write a test that fails because of this bug. Do not fix it: the next task does.

      1. Run the tests before you change anything, and note any that already fail.
      2. Find the code involved, and follow it until you can say where it first goes wrong.
      3. Add the smallest test that shows the bug, beside the project's other tests and in
         their style. It asserts the right behaviour through the interface that callers
         use, so that any correct fix passes it. It needs no network, sleep or luck.
      4. Run it and read the failure. It must fail on that assertion, and not on a typo,
         an import or its own set-up.

      If an existing test already fails for this very reason, name it instead. If the code
      behaves correctly however you try, give up and say what you tried: do not invent a bug.

      End with the test's file and name, the command that runs it alone, its failure word
      for word, where you think the cause is, and the tests that failed before you began.

      [[include "ground rules" 6]]

  - kind: agent
    id: fix
    title: Fix the cause
    needs: [reproduce]
    inputs: [{taskId: reproduce}]
    prompt: |
      A test that shows the bug is in the workspace. Make it pass by fixing the cause.

      1. Run the test and see it fail. Take the diagnosis below as a lead, and confirm it.
      2. Change the code where it first goes wrong, not where the symptom shows. Do not
         swallow an error or special-case the test's input.
      3. Check the callers of what you changed, and look for the same mistake nearby. Cover
         any other case that you mend with a test too.
      4. Run all the tests, then read your diff and take out what the fix does not need.

      If verification has rejected an earlier attempt, its changes are still here: mend what
      it names. Correct the new test only if it is itself wrong, and say so. If the tests
      cannot pass for a reason that is not this bug, give up and name the reason.

      End with the cause, the change, and what the tests showed, for the person who will merge it.

      [[include "ground rules" 6]]

final: fix

contract:
  criteria:
    - id: tests-pass
      text: The project's tests pass.
      owners: [fix]
    - id: regression-test
      text: >-
        A test that the test command runs exercises the reported bug, and would fail on
        the code as it is at HEAD.
      owners: [fix]
    - id: cause-fixed
      text: >-
        The change removes the cause of the bug instead of hiding its symptom, and holds
        nothing unrelated, such as debugging output or scratch files. Installed packages,
        caches and what the test command itself leaves are no part of the change.
      owners: [fix]
    - id: tests-intact
      text: >-
        [[include "honest tests" 8]]
      owners: [fix]
  [[template "checks"]]
