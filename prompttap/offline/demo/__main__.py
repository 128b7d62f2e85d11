import os

from prompttap.offline.demo.agent import work

work(os.environ["ANTHROPIC_BASE_URL"])
