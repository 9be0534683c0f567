"""Which tokenizer measures a context's budget."""

from stillroom.settings import EnvSettings

DEFAULT_TOKENIZER = "openai-community/gpt2"


class TokenSettings(EnvSettings):
    """Token counting."""

    tokenizer: str = DEFAULT_TOKENIZER
    """Counts `max_tokens`: a `tokenizer.json`, a folder that holds one, or a Hugging Face repository."""
