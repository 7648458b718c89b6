"""What Saring knows about the text of a post. The heavier tools are modules of their own."""

from .keywords import KeywordMatcher
from .markup import LINK, MENTION, is_x_id
from .masking import PLACEHOLDER, mask, personal_data_in
