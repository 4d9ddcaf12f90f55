"""Gateways, OmegaT and the agent's installer."""
