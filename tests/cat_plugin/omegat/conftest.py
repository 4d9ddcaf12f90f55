from tests.cat_plugin.agent.conftest import desk, new_desk

__all__ = ["desk", "new_desk"]
