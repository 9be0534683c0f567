/** The root of every error that the client throws. */
export class StillroomError extends Error {
  override name = this.constructor.name;
}
/** The call could not be put into a request, so nothing was sent. */
export class BadArgument extends StillroomError {}
/** The gateway gave no answer. */
export class ConnectionFailed extends StillroomError {}
/** No answer came in time. The call may still have taken effect. */
export class TimedOut extends ConnectionFailed {}

/** The gateway answered, but not with what was asked for. */
export class APIError extends StillroomError {
  readonly status: number;
  readonly remedy: string;
  /** In seconds. */
  readonly retryAfter: number | undefined;

  constructor(detail: string, status: number, remedy = "", retryAfter?: number) {
    super(detail);
    this.status = status;
    this.remedy = remedy;
    this.retryAfter = retryAfter;
  }
}
/** 400, 413, 415 or 422: a field is wrong or past a limit. */
export class InvalidRequest extends APIError {}
/** 401: the key is missing, unknown or revoked. */
export class Unauthorized extends APIError {}
/** 403: the key's scope, tenant or user does not allow this. */
export class Forbidden extends APIError {}
/** 404. */
export class NotFound extends APIError {}
/** 409: the thing is not in a state that allows this. */
export class Conflict extends APIError {}
/** 429: too many requests, or too long a backlog. */
export class RateLimited extends APIError {}
/** 5xx: the gateway or a store behind it is in trouble. */
export class ServerError extends APIError {}
