"""The logic of a store on any SQL database. A backend adds its connections and its schema."""
