"""A language model behind an OpenAI-compatible endpoint: it takes posts, and returns answers."""

from .endpoint import KEY, LIMITS, MOST_AT_ONCE, Endpoint, RequestFailed, base_url
from .prompts import CUT_OFF, Message, Prompt, instructions_for, part_in, part_to_send
