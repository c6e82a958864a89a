"""The tagger of Fei, Tan and Li (2019), which needs PyTorch."""
