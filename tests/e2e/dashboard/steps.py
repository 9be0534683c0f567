"""What the dashboard's tests do to a stack and to a page."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from stillroom.settings import Settings
from stillroom.stores.database import Database


def sign_in(page, place, client):
    page.goto(f"/#/{place}")
    page.get_by_label("Key", exact=True).fill(client.headers["authorization"].removeprefix("Bearer "))
    page.keyboard.press("Enter")


def chat(person, *said, day="2025-03-01", **fields):
    """The assistant repeats each thing that the user says, as real ones do."""
    echo = [("user", "{}"), ("assistant", "Got it, you said: {} Is there anything else?")]
    at = f"{day}T09:00:00Z"
    return person.say(
        *({"role": r, "content": c.format(one), "created_at": at} for one in said for r, c in echo), **fields
    )


def expected(page, *statuses):
    """The browser logs each request that fails. These ones were meant to."""
    page.errors[:] = [error for error in page.errors if not any(str(status) in error for status in statuses)]


def in_mongo(stack, work):
    async def run():
        database = Database(Settings(mongo_url=stack.info["mongo"]))
        await work(database)
        database.mongo.close()

    with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop
        thread.submit(asyncio.run, run()).result()
