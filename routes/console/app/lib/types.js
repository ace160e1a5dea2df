// The shapes that the API sends, as far as the console reads them. /doc has every member.

/** @typedef {import("../vendor/preact.js").ComponentChildren} Children */

/** @typedef {"pending" | "queued" | "working" | "needs_input" | "verifying" | "paused" | "blocked" | "completed" | "failed" | "skipped" | "stopped"} State */
/** @typedef {{inputTokens: number, outputTokens: number, cost?: number}} Usage */
/** @typedef {{id: string, directory: string}} Project */
/** @typedef {{type: string, id?: string, properties: any}} Frame */
/** @typedef {{code: string, message: string, pointer?: string, path: (string | number)[]}} Issue */

/**
 * @template T
 * @typedef {{items: T[], nextBefore?: string | number, truncated: boolean}} Page
 */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} name
 * @property {State} state
 * @property {string} [reason]
 * @property {string} [revisionID]
 * @property {string} [queuedBehind]
 * @property {string} permission
 * @property {{path: string, mode: string, state: string}} [workspaceLease]
 * @property {Record<string, string>} [params]
 * @property {number} [auditRetryAt]
 * @property {number} [parkedUntil]
 * @property {Merge["state"]} [merge]
 * @property {number} createdAt
 * @property {number} updatedAt
 * @property {boolean} scripted
 * @property {boolean} imported
 * @property {boolean} truncated
 * @property {Usage} usage
 * @property {Receipt} [receipt]
 * @property {Phase[]} phases
 * @property {Task[]} tasks Absent in a list.
 */

/**
 * @typedef {object} Phase
 * @property {string} id
 * @property {string} label
 * @property {string} title
 * @property {State} state
 * @property {{kind: string, quorum?: number, expression?: string}} barrier
 * @property {string[]} tasks
 */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} label The id as the plan wrote it.
 * @property {"agent" | "check" | "human" | "map"} kind
 * @property {string} title
 * @property {string[]} needs
 * @property {State} state
 * @property {number} attempt
 * @property {string} [sessionID]
 * @property {string} [parentID]
 * @property {string} [model]
 * @property {string} [directory]
 * @property {string} [failureClass]
 * @property {string} [reason]
 * @property {string} [actor]
 * @property {boolean} [parked]
 * @property {number} [retryAt]
 * @property {number} [startedAt]
 * @property {number} [completedAt]
 * @property {Usage} usage
 */

/**
 * @typedef {object} RunEvent
 * @property {string} id
 * @property {number} sequence
 * @property {"info" | "warning" | "error" | "decision"} level
 * @property {string} type
 * @property {string} title
 * @property {string} summary
 * @property {number} createdAt
 * @property {{state?: State, taskID?: string, attempt?: number, round?: number, outcome?: string, actor?: string, reason?: string, retryAt?: number, merge?: Merge["state"]}} data
 */

/**
 * @typedef {object} Receipt
 * @property {string} id
 * @property {"verified" | "unverified" | "accepted" | "rejected" | "blocked" | "failed" | "stopped"} outcome
 * @property {number} round
 * @property {string} summary
 * @property {string} planHash
 * @property {boolean} scripted
 * @property {Usage} usage
 * @property {string} [actor]
 * @property {string} [reason]
 * @property {number} createdAt
 * @property {Criterion[]} criteria
 * @property {Check[]} checks
 * @property {string} [tree]
 * @property {{path: string, change: string, taskID?: string}[]} [violations]
 */

/** @typedef {{path: string, status: "added" | "modified" | "deleted", added: number, removed: number, binary?: boolean, withheld?: boolean}} DiffFile */

/**
 * @typedef {object} Merge
 * @property {string} id
 * @property {string} runID
 * @property {"working" | "ready" | "applying" | "merged" | "branched" | "empty" | "conflict" | "rejected" | "obstructed" | "stale" | "interrupted" | "failed"} state
 * @property {string} reason
 * @property {string} [next]
 * @property {string} [branch]
 * @property {string} [target]
 * @property {string} [commit]
 * @property {DiffFile[]} files
 * @property {number} fileCount
 * @property {Check[]} checks
 * @property {string[]} [conflicts]
 * @property {string[]} [protected]
 * @property {string[]} [inTheWay]
 * @property {Receipt["outcome"]} [outcome]
 * @property {string[]} warnings
 */

/** @typedef {{id: string, text: string, required: boolean, status: "pass" | "fail" | "uncertain" | "undecided", by?: "check" | "audit" | "both", summary: string, evidence: string[]}} Criterion */
/** @typedef {{id: string, command: string, passed: boolean, exitCode?: number, durationMs: number, output: string}} Check */

/**
 * @typedef {object} Request Something that waits for a person.
 * @property {string} id
 * @property {"permission" | "question" | "plan_review" | "gate"} kind
 * @property {string} title
 * @property {string} detail
 * @property {string} [reason]
 * @property {number} createdAt
 * @property {string} [sessionID]
 * @property {string} [runID]
 * @property {string} [taskID]
 * @property {{messageID: string, callID: string}} [tool]
 * @property {{permission: string, patterns: string[], always: string[]}} [permissionContext]
 * @property {Question[]} [questions]
 * @property {Review} [review]
 */

/** @typedef {{question: string, header: string, options: {label: string, description: string}[], multiple: boolean, custom: boolean}} Question */
/** @typedef {{id: string, sessionID: string, title?: string, markdown: string, phase: "plan" | "implement", destination?: string, destinations: string[]}} Review */

export {};
