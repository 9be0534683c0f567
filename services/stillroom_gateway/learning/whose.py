from stillroom_gateway.access import Caller
from stillroom_gateway.problems import Refusal


def listed_user(caller: Caller, user_id: str | None) -> str | None:
    """Whose records a list shows. None is everybody's, which like the list of users is for admins."""
    if (user_id := user_id or caller.user_id) is not None:
        return caller.owner(user_id).user_id
    if caller.scope != "admin":
        raise Refusal(403, "Only an admin key lists every user's records.", "Pass a user_id.")
    return None
