//! Calls to outside services and OpenID Connect providers, which the rules' process makes on threads of their own.
