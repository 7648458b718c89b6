"""All of annotation's SQL. core/migrations has the tables."""

from .consent import *
from .decisions import *
from .models import *
from .people import *
from .posts import *
from .rounds import *
from .tasks import *
