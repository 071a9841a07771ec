"""Where raw tables come from: users' files, published studies, MGnify and simulations."""
