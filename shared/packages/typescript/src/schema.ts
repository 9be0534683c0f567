// Made by `npm run types`. Do not edit.

export interface paths {
    "/v1/memories": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    kind?: ("fact" | "episode") | null;
                    types?: string[] | null;
                    /** @description A person, path or link that the memory names. */
                    entity?: string | null;
                    /** @description Only what was said at this time or later. */
                    after?: string | null;
                    /** @description Only what was said before this time. */
                    before?: string | null;
                    user_id?: string | null;
                    space?: string | null;
                    type?: string | null;
                    session_id?: string | null;
                    agent_id?: string | null;
                    project?: string | null;
                    /** @description A JSON object, each pair of which must match. */
                    metadata?: string | null;
                    /** @description Conditions on metadata as JSON, such as {"rank": {"gte": 3}}. */
                    filter?: string | null;
                    /** @description Words that the text must hold, in any letter case. Repeat it for others. */
                    contains?: string[] | null;
                    status?: "active" | "staged" | "superseded" | "rejected" | "all";
                    order?: "oldest" | "newest";
                    limit?: number;
                    /** @description The `next_cursor` of the page before. */
                    cursor?: string | null;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: never;
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** AskAnswer */
        AskAnswer: {
            /**
             * Answered
             * @description False if memory holds no answer.
             */
            answered: boolean;
            /** Answer */
            answer: string;
            /**
             * Citations
             * @description The memories that the answer rests on. There is at least one if it is answered.
             */
            citations: components["schemas"]["Memory"][];
            /**
             * Searches
             * @description What the model searched for, beyond the question.
             */
            searches: string[];
            /** Degraded */
            degraded?: string[];
        };
        /** AskRequest */
        AskRequest: {
            /** Kind */
            kind?: ("fact" | "episode") | null;
            /** Types */
            types?: string[] | null;
            /**
             * Entity
             * @description A person, path or link that the memory names.
             */
            entity?: string | null;
            /**
             * After
             * @description Only what was said at this time or later.
             */
            after?: string | null;
            /**
             * Before
             * @description Only what was said before this time.
             */
            before?: string | null;
            /**
             * User Id
             * @description Required, unless `spaces` are read alone.
             */
            user_id?: string | null;
            /**
             * Spaces
             * @description Spaces to read together with the user's own memory.
             * @default []
             */
            spaces?: string[];
            /**
             * Metadata
             * @description Each top-level pair must equal the memory's.
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * Filter
             * @description Conditions on metadata, with eq, in, gt, gte, lt, lte, and, or and not, as in {"rank": {"gte": 3}}.
             */
            filter?: {
                [key: string]: unknown;
            } | null;
            /**
             * Agent Id
             * @description The reader: it sees shared memories and its own private ones.
             */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /** As Of */
            as_of?: string | null;
            /**
             * Route
             * @default auto
             * @enum {string}
             */
            route?: "auto" | "recall";
            /**
             * Explain
             * @default false
             */
            explain?: boolean;
            /**
             * Rerank
             * @description Reorder the best candidates with a cross-encoder, which is slower.
             * @default false
             */
            rerank?: boolean;
            /**
             * Query
             * @description The question.
             */
            query: string;
        };
        /** Change */
        Change: {
            /**
             * Cursor
             * @description Its place in the tenant's feed. Passing it as `cursor` gives what came after it.
             */
            cursor: string;
            /**
             * Type
             * @enum {string}
             */
            type: "added" | "revised" | "ended" | "removed" | "erased";
            /**
             * At
             * Format: date-time
             */
            at: string;
            /** Memory Id */
            memory_id?: string | null;
            /** User Id */
            user_id?: string | null;
            /** Space */
            space?: string | null;
            /**
             * User Digest
             * @description For `erased`, the SHA-256 of the user's id, in hex. If neither digest is given, the whole tenant was erased.
             */
            user_digest?: string | null;
            /** Space Digest */
            space_digest?: string | null;
        };
        /** ChangePage */
        ChangePage: {
            /** Changes */
            changes: components["schemas"]["Change"][];
            /**
             * Next Cursor
             * @description Never null: keep it, and ask again later.
             */
            next_cursor: string;
            /** Has More */
            has_more: boolean;
        };
        /** Context */
        Context: {
            /** Memories */
            memories: components["schemas"]["Memory"][];
            /**
             * Route
             * @enum {string}
             */
            route: "session" | "warm" | "recall";
            /** Reason */
            reason: string;
            /** Trace Id */
            trace_id: string;
            /**
             * Degraded
             * @description Parts that could not be reached. With any, the answer may be incomplete.
             */
            degraded?: string[];
            /**
             * Warnings
             * @description What in the request is probably not what was meant.
             */
            warnings?: string[];
            /** Prompt */
            prompt: string;
            /** Tokens */
            tokens: number;
            /** Summary */
            summary?: string | null;
            /** Recent */
            recent?: components["schemas"]["Turn"][];
            /**
             * Memory Prompt
             * @description The prompt without its recent turns, for callers who pass those as chat messages.
             * @default
             */
            memory_prompt?: string;
            /**
             * Left Out
             * @description The near misses, with `explain: true`.
             */
            left_out?: components["schemas"]["LeftOut"][] | null;
        };
        /** ContextRequest */
        ContextRequest: {
            /** Kind */
            kind?: ("fact" | "episode") | null;
            /** Types */
            types?: string[] | null;
            /**
             * Entity
             * @description A person, path or link that the memory names.
             */
            entity?: string | null;
            /**
             * After
             * @description Only what was said at this time or later.
             */
            after?: string | null;
            /**
             * Before
             * @description Only what was said before this time.
             */
            before?: string | null;
            /**
             * User Id
             * @description Required, unless `spaces` are read alone.
             */
            user_id?: string | null;
            /**
             * Spaces
             * @description Spaces to read together with the user's own memory.
             * @default []
             */
            spaces?: string[];
            /**
             * Metadata
             * @description Each top-level pair must equal the memory's.
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * Filter
             * @description Conditions on metadata, with eq, in, gt, gte, lt, lte, and, or and not, as in {"rank": {"gte": 3}}.
             */
            filter?: {
                [key: string]: unknown;
            } | null;
            /**
             * Agent Id
             * @description The reader: it sees shared memories and its own private ones.
             */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /** As Of */
            as_of?: string | null;
            /**
             * Route
             * @default auto
             * @enum {string}
             */
            route?: "auto" | "recall";
            /**
             * Explain
             * @default false
             */
            explain?: boolean;
            /**
             * Rerank
             * @description Reorder the best candidates with a cross-encoder, which is slower.
             * @default false
             */
            rerank?: boolean;
            /** Session Id */
            session_id?: string | null;
            /**
             * Query
             * @description Default: the session's last user message.
             */
            query?: string | null;
            /**
             * Max Tokens
             * @default 1500
             */
            max_tokens?: number;
            /**
             * Recent
             * @description How many recent turns to consider; 0 for callers who hold their own.
             */
            recent?: number | null;
            /**
             * Turns
             * @description The turns that lead up to the query, if they are not published. They steer the choice, and are not stored.
             */
            turns?: components["schemas"]["SpokenTurn"][] | null;
        };
        /** DocumentWrite */
        DocumentWrite: {
            /** User Id */
            user_id?: string | null;
            /** Space */
            space?: string | null;
            /**
             * Name
             * @description Such as its file's name. The same name again replaces the document.
             */
            name: string;
            /**
             * Text
             * @description Markdown or plain text.
             */
            text: string;
            /** Project */
            project?: string | null;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            } | null;
        };
        /**
         * DocumentWritten
         * @description Counts of its passages.
         */
        DocumentWritten: {
            /** Added */
            added: number;
            /** Removed */
            removed: number;
            /** Unchanged */
            unchanged: number;
        };
        /** Entity */
        Entity: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "person" | "path" | "link" | "thing";
            /** Name */
            name: string;
            /** Role */
            role?: string | null;
        };
        /** Erased */
        Erased: {
            /**
             * Messages
             * @default 0
             */
            messages?: number;
            /**
             * Memories
             * @default 0
             */
            memories?: number;
        };
        /** FeedbackRequest */
        FeedbackRequest: {
            /** Trace Id */
            trace_id: string;
            /**
             * Useful
             * @default []
             */
            useful?: string[];
            /**
             * Useless
             * @default []
             */
            useless?: string[];
            /** Reward */
            reward?: number | null;
        };
        /**
         * LeftOut
         * @description A memory that came close to a context.
         */
        LeftOut: {
            /** Id */
            id: string;
            /** Text */
            text: string;
            /**
             * Reason
             * @enum {string}
             */
            reason: "budget" | "irrelevant" | "duplicate" | "recent";
        };
        /**
         * Memory
         * @description A memory as the API gives it.
         */
        Memory: {
            /** Agent Id */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /**
             * Visibility
             * @default shared
             * @enum {string}
             */
            visibility?: "shared" | "private";
            /** Id */
            id: string;
            /**
             * Kind
             * @enum {string}
             */
            kind: "fact" | "episode";
            /** Type */
            type: string;
            /** Text */
            text: string;
            /** Importance */
            importance: number;
            /**
             * Status
             * @default active
             * @enum {string}
             */
            status?: "active" | "staged" | "superseded" | "rejected";
            /**
             * Valid From
             * Format: date-time
             */
            valid_from: string;
            /** Valid To */
            valid_to?: string | null;
            /**
             * Expires At
             * @description For a written memory, when it stops being recalled.
             */
            expires_at?: string | null;
            /** Event Date */
            event_date?: string | null;
            /**
             * Space
             * @description The space that it is in, or null for a user's own.
             */
            space?: string | null;
            /**
             * Subject
             * @description Whom a fact is about; for an episode, who spoke.
             * @default user
             */
            subject?: string;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            };
            /** Sources */
            sources?: components["schemas"]["Source"][];
            /** Session Id */
            session_id?: string | null;
            /**
             * Role
             * @default user
             * @enum {string}
             */
            role?: "user" | "assistant";
            /**
             * Speaker
             * @description The `name` on the source message.
             */
            speaker?: string | null;
            /**
             * Origin
             * @default extracted
             * @enum {string}
             */
            origin?: "extracted" | "explicit";
            /** Key */
            key?: string | null;
            /**
             * Undated
             * @default false
             */
            undated?: boolean;
            /**
             * Passage
             * @description Which passage of a long turn or document this is, from 0.
             */
            passage?: number | null;
            /** Superseded By */
            superseded_by?: string | null;
            /** Context */
            context?: string | null;
            /** Reaction */
            reaction?: string | null;
            /** Entities */
            entities?: components["schemas"]["Entity"][];
            /**
             * Topics
             * @description What an extracted fact is about, such as `diet` or `work`.
             */
            topics?: string[];
            /**
             * Constraint
             * @description Whether any answer may need to respect it, as with an allergy or a team's rule.
             * @default false
             */
            constraint?: boolean;
            /**
             * Verbatim
             * @description Whether a fact's text is its speaker's own words, in which "I" is the speaker.
             * @default false
             */
            verbatim?: boolean;
            /**
             * User Id
             * @description In a space, who said or wrote it.
             */
            user_id?: string | null;
            /**
             * Outdated
             * @description True for an episode once a fact from it is superseded.
             * @default false
             */
            outdated?: boolean;
            /** Score */
            score?: number | null;
            /**
             * Explanation
             * @description Each feature's contribution to the rank, with `explain: true`.
             */
            explanation?: {
                [key: string]: number;
            } | null;
            /**
             * Why
             * @description Why a context holds it, with `explain: true`: `match`, `later word`, `answer`, `constraint` and so on.
             */
            why?: string | null;
            /**
             * May Revise
             * @description In a context, the ids of the earlier memories that this one may have made untrue.
             */
            may_revise?: string[];
            /**
             * History
             * @description Earlier and later values, oldest first. Given when one memory is read.
             */
            history?: components["schemas"]["Revision"][] | null;
        };
        /** MemoryEdit */
        MemoryEdit: {
            /** Agent Id */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /**
             * Visibility
             * @description When left out: private for agents in `STILLROOM_PRIVATE_AGENTS`, else shared.
             */
            visibility?: ("shared" | "private") | null;
            /**
             * User Id
             * @description Here or in the query string.
             */
            user_id?: string | null;
            /**
             * Space
             * @description The space that the memory is in, here or in the query string.
             */
            space?: string | null;
            /** Expires At */
            expires_at?: string | null;
            /** Text */
            text?: string | null;
            /** Type */
            type?: string | null;
            /** Importance */
            importance?: number | null;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** Session Id */
            session_id?: string | null;
        };
        /** MemoryPage */
        MemoryPage: {
            /** Next Cursor */
            next_cursor?: string | null;
            /** Memories */
            memories: components["schemas"]["Memory"][];
            /** Warnings */
            warnings?: string[];
        };
        /** MemoryWrite */
        MemoryWrite: {
            /** Agent Id */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /**
             * Visibility
             * @description When left out: private for agents in `STILLROOM_PRIVATE_AGENTS`, else shared.
             */
            visibility?: ("shared" | "private") | null;
            /**
             * User Id
             * @description Required, unless it goes in a space and is nobody's word in particular.
             */
            user_id?: string | null;
            /** Space */
            space?: string | null;
            /** Text */
            text: string;
            /**
             * Key
             * @description Writing the same key again replaces the memory.
             */
            key?: string | null;
            /**
             * Type
             * @default note
             */
            type?: string;
            /** Session Id */
            session_id?: string | null;
            /**
             * Importance
             * @default 0.7
             */
            importance?: number;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * Id
             * @description Makes a retry safe where there is no `key`: the same value writes the same memory.
             */
            id?: string | null;
            /**
             * Created At
             * @description Since when it holds. Default: now.
             */
            created_at?: string | null;
            /**
             * Expires At
             * @description When it stops being recalled.
             */
            expires_at?: string | null;
        };
        /**
         * Message
         * @description A message as an application sends it. Fields that Stillroom does not know are kept and given back.
         */
        Message: {
            /**
             * Role
             * @enum {string}
             */
            role: "system" | "developer" | "user" | "assistant" | "tool";
            /**
             * Content
             * @description A string, null, or OpenAI- or Anthropic-style parts.
             */
            content?: string | {
                [key: string]: unknown;
            }[] | null;
            /**
             * Id
             * @description Sending an id again stores nothing new.
             */
            id?: string | null;
            /** Name */
            name?: string | null;
            /** Created At */
            created_at?: string | null;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /** Tool Calls */
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
            /** Tool Call Id */
            tool_call_id?: string | null;
            /**
             * Remember
             * @description False keeps the message in its session and makes no memory of it.
             * @default true
             */
            remember?: boolean;
            /**
             * Undated
             * @description True for an import with no real date: it resolves no relative date and retires no fact.
             * @default false
             */
            undated?: boolean;
        } & {
            [key: string]: unknown;
        };
        /** MessagePage */
        MessagePage: {
            /** Next Cursor */
            next_cursor?: string | null;
            /** Messages */
            messages: components["schemas"]["Turn"][];
        };
        /** NamedItem */
        NamedItem: {
            /** Name */
            name: string;
            /**
             * Description
             * @default
             */
            description?: string;
        };
        /**
         * Problem
         * @description An RFC 9457 problem document.
         */
        Problem: {
            /** Type */
            type: string;
            /** Title */
            title: string;
            /** Status */
            status: number;
            /**
             * Detail
             * @description The cause and the remedy.
             */
            detail: string;
            /** Remedy */
            remedy: string;
        };
        /** Profile */
        Profile: {
            /** Fields */
            fields: components["schemas"]["ProfileField"][];
            /** Topics */
            topics: components["schemas"]["ProfileTopic"][];
            /** People */
            people: components["schemas"]["ProfileName"][];
            /** Projects */
            projects: components["schemas"]["ProfileName"][];
            /** Prompt */
            prompt: string;
            /** Tokens */
            tokens: number;
            /** Degraded */
            degraded?: string[];
        };
        /** ProfileField */
        ProfileField: {
            /** Name */
            name: string;
            /**
             * Value
             * @description With an LLM, the words of the quote that give the value. With none, the whole statement. Null if unknown.
             */
            value?: string | null;
            statement?: components["schemas"]["ProfileStatement"] | null;
        };
        /** ProfileLine */
        ProfileLine: {
            /** Memory Id */
            memory_id: string;
            /** Text */
            text: string;
            /** Type */
            type: string;
            /**
             * Since
             * @description Null if its message has no date.
             */
            since: string | null;
            /**
             * User Id
             * @description In a space, who said it.
             */
            user_id?: string | null;
            /** @description Where it was last said. A written memory has none. */
            source?: components["schemas"]["Source"] | null;
            /**
             * Later
             * @description Later statements that may have revised it, oldest first.
             */
            later?: components["schemas"]["ProfileStatement"][];
        };
        /** ProfileName */
        ProfileName: {
            /** Name */
            name: string;
            /** Role */
            role?: string | null;
            /** Memory Ids */
            memory_ids: string[];
        };
        /** ProfileStatement */
        ProfileStatement: {
            /** Memory Id */
            memory_id: string;
            /** Text */
            text: string;
            /** Type */
            type: string;
            /**
             * Since
             * @description Null if its message has no date.
             */
            since: string | null;
            /**
             * User Id
             * @description In a space, who said it.
             */
            user_id?: string | null;
            /** @description Where it was last said. A written memory has none. */
            source?: components["schemas"]["Source"] | null;
        };
        /** ProfileTopic */
        ProfileTopic: {
            /** Topic */
            topic: string;
            /** Lines */
            lines: components["schemas"]["ProfileLine"][];
            /**
             * More
             * @description How many further facts there are on it.
             * @default 0
             */
            more?: number;
        };
        /** PublishRequest */
        PublishRequest: {
            /** Agent Id */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /**
             * Visibility
             * @description When left out: private for agents in `STILLROOM_PRIVATE_AGENTS`, else shared.
             */
            visibility?: ("shared" | "private") | null;
            /** User Id */
            user_id: string;
            /** Session Id */
            session_id: string;
            /**
             * Space
             * @description Put the messages in this space, and not in the user's own memory.
             */
            space?: string | null;
            /** Messages */
            messages: components["schemas"]["Message"][];
            /**
             * Title
             * @description The session's title.
             */
            title?: string | null;
            /** Wait */
            wait?: ("stored" | "ready") | null;
            /**
             * Lane
             * @default live
             * @enum {string}
             */
            lane?: "live" | "bulk";
        };
        /** Published */
        Published: {
            /** Receipt Id */
            receipt_id: string;
            /** Message Ids */
            message_ids: string[];
            /**
             * Status
             * @enum {string}
             */
            status: "queued" | "stored" | "ready" | "failed";
            /** Error */
            error?: string | null;
        };
        /** Receipt */
        Receipt: {
            /**
             * Status
             * @enum {string}
             */
            status: "queued" | "stored" | "ready" | "failed";
            /** Error */
            error?: string | null;
        };
        /**
         * Revision
         * @description One state in a memory's history.
         */
        Revision: {
            /** Id */
            id: string;
            /** Text */
            text: string;
            /**
             * Status
             * @enum {string}
             */
            status: "active" | "staged" | "superseded" | "rejected";
            /**
             * Valid From
             * Format: date-time
             */
            valid_from: string;
            /** Valid To */
            valid_to?: string | null;
            /** Sources */
            sources?: components["schemas"]["Source"][];
        };
        /** SearchRequest */
        SearchRequest: {
            /** Kind */
            kind?: ("fact" | "episode") | null;
            /** Types */
            types?: string[] | null;
            /**
             * Entity
             * @description A person, path or link that the memory names.
             */
            entity?: string | null;
            /**
             * After
             * @description Only what was said at this time or later.
             */
            after?: string | null;
            /**
             * Before
             * @description Only what was said before this time.
             */
            before?: string | null;
            /**
             * User Id
             * @description Required, unless `spaces` are read alone.
             */
            user_id?: string | null;
            /**
             * Spaces
             * @description Spaces to read together with the user's own memory.
             * @default []
             */
            spaces?: string[];
            /**
             * Metadata
             * @description Each top-level pair must equal the memory's.
             */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * Filter
             * @description Conditions on metadata, with eq, in, gt, gte, lt, lte, and, or and not, as in {"rank": {"gte": 3}}.
             */
            filter?: {
                [key: string]: unknown;
            } | null;
            /**
             * Agent Id
             * @description The reader: it sees shared memories and its own private ones.
             */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /** As Of */
            as_of?: string | null;
            /**
             * Route
             * @default auto
             * @enum {string}
             */
            route?: "auto" | "recall";
            /**
             * Explain
             * @default false
             */
            explain?: boolean;
            /**
             * Rerank
             * @description Reorder the best candidates with a cross-encoder, which is slower.
             * @default false
             */
            rerank?: boolean;
            /** Query */
            query: string;
            /**
             * Limit
             * @default 10
             */
            limit?: number;
            /**
             * Ranker
             * @description `dense` is the plain nearest neighbours from Qdrant, as a baseline to compare with.
             * @default fitted
             * @enum {string}
             */
            ranker?: "fitted" | "dense";
        };
        /** SearchResult */
        SearchResult: {
            /** Memories */
            memories: components["schemas"]["Memory"][];
            /**
             * Route
             * @enum {string}
             */
            route: "session" | "warm" | "recall";
            /** Reason */
            reason: string;
            /** Trace Id */
            trace_id: string;
            /**
             * Degraded
             * @description Parts that could not be reached. With any, the answer may be incomplete.
             */
            degraded?: string[];
            /**
             * Warnings
             * @description What in the request is probably not what was meant.
             */
            warnings?: string[];
        };
        /** Session */
        Session: {
            /** Session Id */
            session_id: string;
            /** Title */
            title?: string | null;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            /**
             * Updated At
             * Format: date-time
             */
            updated_at: string;
            /**
             * User Id
             * @description In a space, whose session it is.
             */
            user_id?: string | null;
        };
        /** SessionPage */
        SessionPage: {
            /** Next Cursor */
            next_cursor?: string | null;
            /** Sessions */
            sessions: components["schemas"]["Session"][];
        };
        /** Source */
        Source: {
            /** Session Id */
            session_id: string;
            /** Message Id */
            message_id: string;
            /** Quote */
            quote: string;
        };
        /** Space */
        Space: {
            /**
             * Updated At
             * Format: date-time
             */
            updated_at: string;
            /**
             * Erasing
             * @description An erase has begun and not ended. If none is running, repeat it.
             * @default false
             */
            erasing?: boolean;
            /** Space */
            space: string;
        };
        /** SpacePage */
        SpacePage: {
            /** Next Cursor */
            next_cursor?: string | null;
            /** Spaces */
            spaces: components["schemas"]["Space"][];
        };
        /** SpokenTurn */
        SpokenTurn: {
            /**
             * Role
             * @enum {string}
             */
            role: "user" | "assistant";
            /** Content */
            content: string;
        };
        /** TenantPolicy */
        TenantPolicy: {
            /**
             * Never Remember
             * @description Topics of which no memory is made. `health` includes `mind` and `mobility`.
             * @default []
             */
            never_remember?: ("identity" | "home" | "work" | "study" | "diet" | "health" | "mind" | "mobility" | "family" | "pets" | "money" | "devices" | "code" | "travel" | "transport" | "fitness" | "hobby" | "screen" | "books" | "music" | "shopping" | "schedule" | "account" | "beliefs" | "style" | "writing")[];
            /**
             * Guidance
             * @description For the LLM extractor: what matters to this application.
             * @default
             */
            guidance?: string;
            /**
             * Types
             * @description Types of fact that the LLM extractor may give, beside the usual ones.
             * @default []
             */
            types?: components["schemas"]["NamedItem"][];
            /**
             * Profile Fields
             * @description What each profile shows by name, such as a plan or a region.
             * @default []
             */
            profile_fields?: components["schemas"]["NamedItem"][];
        };
        /**
         * Turn
         * @description A message as it was sent, with its id and time filled in.
         */
        Turn: {
            /** Agent Id */
            agent_id?: string | null;
            /** Project */
            project?: string | null;
            /**
             * Visibility
             * @default shared
             * @enum {string}
             */
            visibility?: "shared" | "private";
            /** Id */
            id: string;
            /**
             * Role
             * @enum {string}
             */
            role: "system" | "developer" | "user" | "assistant" | "tool";
            /** Content */
            content?: string | {
                [key: string]: unknown;
            }[] | null;
            /**
             * Created At
             * Format: date-time
             * @description With the sender's own UTC offset.
             */
            created_at: string;
            /** Session Id */
            session_id: string;
            /** Name */
            name?: string | null;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            };
            /** Tool Calls */
            tool_calls?: {
                [key: string]: unknown;
            }[] | null;
            /** Tool Call Id */
            tool_call_id?: string | null;
            /**
             * Remember
             * @default true
             */
            remember?: boolean;
            /**
             * Undated
             * @default false
             */
            undated?: boolean;
        } & {
            [key: string]: unknown;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
