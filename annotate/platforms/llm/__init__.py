"""A language model behind an OpenAI-compatible endpoint: it takes posts, and returns answers."""

from .endpoint import KEY, MOST_AT_ONCE, Endpoint, Unanswered, base_url
from .prompts import Message, Prompt, instructions_for
