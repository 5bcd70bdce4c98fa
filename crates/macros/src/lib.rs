//! The two attributes that declare an op. `docs/adding-an-op.md` describes their options.
//!
//! Each leaves an ordinary function or method behind for other ops to call, and adds a record to
//! the op table.

mod declaration;
mod function;
mod row;

use declaration::Declaration;
use proc_macro::TokenStream;

/// Declares a function on tensors as an op. Its signature is the argument schema.
#[proc_macro_attribute]
pub fn op(options: TokenStream, item: TokenStream) -> TokenStream {
    Declaration::parse(options, item)
        .map(|declaration| function::expand(&declaration))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Declares a formula on scalars as a broadcasting elementwise op, and as a `Tensor` method.
#[proc_macro_attribute]
pub fn row(options: TokenStream, item: TokenStream) -> TokenStream {
    Declaration::parse(options, item)
        .and_then(|declaration| row::expand(&declaration))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
