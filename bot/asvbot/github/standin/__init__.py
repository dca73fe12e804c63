"""A local stand-in for the part of GitHub's REST API that we use, for the demo and the tests."""
