"""The process that runs benchmarks, inside the measured project's environment.

It must run on Python 3.8 and up with nothing installed, and imports nothing of the bot.
"""
