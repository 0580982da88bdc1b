"""Puts hypnod into coding agents' settings: one small module for each, over common steps."""
