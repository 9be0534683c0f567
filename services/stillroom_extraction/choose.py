"""Which extractor and summariser the settings ask for. Only the chosen ones are imported."""

from functools import cache

from stillroom.model.claims import Extractor, Summariser
from stillroom.providers.chat import Chat, ChatSettings, configured_chat
from stillroom.providers.classifier import Classifier
from stillroom_extraction.llm.pacing import Slots
from stillroom_extraction.llm.settings import LLMExtractionSettings
from stillroom_extraction.summaries import ExtractiveSummariser, LLMSummariser


def uses_llm() -> bool:
    return bool(ChatSettings.load().models)


def choose_extractor(classifier: Classifier) -> Extractor:
    if chat := _chat():
        from stillroom_extraction.llm.extractor import LLMExtractor

        return LLMExtractor(chat, LLMExtractionSettings.load(), ChatSettings.load().llm_max_output_tokens, _slots())
    return load_reader(classifier)


def load_reader(classifier: Classifier) -> Extractor:
    """The extractor that needs no LLM."""
    from stillroom.assets import spacy_model
    from stillroom_extraction.reader.extractor import LocalExtractor

    return LocalExtractor(classifier, spacy_model())


def choose_summariser() -> Summariser:
    if LLMExtractionSettings.load().llm_summaries and (chat := _chat()):
        return LLMSummariser(chat, ChatSettings.load().llm_max_output_tokens, _slots())
    return ExtractiveSummariser()


@cache
def _chat() -> Chat | None:
    """One for the process, so that a pause that a provider asks for holds for summaries too."""
    return configured_chat()


@cache
def _slots() -> Slots:
    return Slots(LLMExtractionSettings.load().llm_concurrency)
