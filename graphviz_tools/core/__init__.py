"""The dialect-neutral model of a program, which every other room builds on."""
