"""The one question before anything leaves: may a remote service see this?"""
