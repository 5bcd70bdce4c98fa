//! What both attributes share: their options, the function's parameters and the table record.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Expr, ExprArray, FnArg, Ident, ItemFn, LitStr, Pat, Path, Type, parse::Parser};

#[derive(Default)]
pub struct Options {
    name: Option<String>,
    alias: String,
    twin: String,
    legacy: String,
    internal: bool,
    in_place: bool,
    changes_inputs: bool,
    effect: Option<&'static str>,
    bp: Option<String>,
    pub outputs: Option<Expr>,
    pub method: bool,
    pub primitive: bool,
    pub narrow: bool,
    pub grad: Option<ExprArray>,
    pub grad_with: Option<Path>,
    pub fallback: Vec<Expr>,
}

pub struct Parameter {
    pub name: Ident,
    pub kind: Type,
    pub default: Option<Expr>,
}

pub struct Declaration {
    pub options: Options,
    /// The function, without the `#[default]` marks on its parameters.
    pub function: ItemFn,
    pub parameters: Vec<Parameter>,
}

impl Options {
    fn set(&mut self, meta: &syn::meta::ParseNestedMeta) -> syn::Result<()> {
        let text = || Ok::<_, syn::Error>(meta.value()?.parse::<LitStr>()?.value());
        match meta.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(text()?),
            "alias" => self.alias = text()?,
            "twin" => self.twin = text()?,
            "legacy" => self.legacy = text()?,
            "internal" => self.internal = true,
            "in_place" => self.in_place = true,
            "changes_inputs" => self.changes_inputs = true,
            "random" => self.effect = Some("Random"),
            "checks" => self.effect = Some("Checks"),
            "narrow" => self.narrow = true,
            "method" => self.method = true,
            "primitive" => self.primitive = true,
            "outputs" => self.outputs = Some(meta.value()?.parse()?),
            "grad" => self.grad = Some(meta.value()?.parse()?),
            "grad_with" => self.grad_with = Some(meta.value()?.parse()?),
            "fallback" => self
                .fallback
                .extend(meta.value()?.parse::<ExprArray>()?.elems),
            "bp" if meta.input.peek(syn::Token![=]) => self.bp = Some(text()?),
            "bp" => self.bp = Some(String::new()),
            _ => return Err(meta.error("unknown option")),
        }
        Ok(())
    }
}

fn take_parameter(argument: &mut FnArg) -> syn::Result<Parameter> {
    let FnArg::Typed(typed) = argument else {
        return Err(syn::Error::new_spanned(argument, "an op takes no self"));
    };
    let Pat::Ident(pattern) = &*typed.pat else {
        return Err(syn::Error::new_spanned(typed, "a parameter needs a name"));
    };
    let mark = typed.attrs.pop_if(|mark| mark.path().is_ident("default"));
    Ok(Parameter {
        name: pattern.ident.clone(),
        kind: (*typed.ty).clone(),
        default: mark.map(|mark| mark.parse_args()).transpose()?,
    })
}

impl Declaration {
    pub fn parse(
        attribute: proc_macro::TokenStream,
        item: proc_macro::TokenStream,
    ) -> syn::Result<Self> {
        let mut options = Options::default();
        syn::meta::parser(|meta| options.set(&meta)).parse(attribute)?;
        let mut function: ItemFn = syn::parse(item)?;
        let parameters = function.sig.inputs.iter_mut().map(take_parameter);
        let parameters = parameters.collect::<syn::Result<_>>()?;
        Ok(Self {
            options,
            function,
            parameters,
        })
    }

    /// The name of the op's static record: the function's, in capitals.
    pub fn record_name(&self) -> Ident {
        format_ident!("{}", self.function.sig.ident.to_string().to_uppercase())
    }

    /// The `Op::gradient` field. `bind` brings the parameters into scope from `back.args()`.
    pub fn gradient(&self, bind: &TokenStream) -> TokenStream {
        let names = self.parameters.iter().map(|parameter| &parameter.name);
        let rule = if let Some(path) = &self.options.grad_with {
            quote!(#path(back, #(#names),*))
        } else if let Some(list) = &self.options.grad {
            let entries = list
                .elems
                .iter()
                .enumerate()
                .map(|(input, formula)| match formula {
                    Expr::Infer(_) => quote!(None),
                    _ => quote!(if back.wants(#input) { Some(#formula) } else { None }),
                });
            quote! {
                let (g, z) = (back.gradient(0), back.output(0));
                Ok(vec![#(#entries),*])
            }
        } else {
            return quote!(None);
        };
        quote! {{
            #[allow(unused_variables, unused_assignments)]
            fn rule(back: &crate::op::Backward) -> jarosite_base::Result<crate::op::Gradients> {
                #bind
                #rule
            }
            Some(rule)
        }}
    }

    /// The op's record, with the given remaining fields, and that of its derived `_bp` op.
    pub fn records(&self, fields: &TokenStream) -> TokenStream {
        let Options {
            alias,
            twin,
            legacy,
            internal,
            in_place,
            changes_inputs,
            ..
        } = &self.options;
        let own_name = self.function.sig.ident.to_string();
        let name = self.options.name.as_ref().unwrap_or(&own_name);
        let record = self.record_name();
        let effect = format_ident!("{}", self.options.effect.unwrap_or("Pure"));
        let derived = self.options.bp.as_ref().map(|aliases| {
            let derived = format_ident!("{record}_BP");
            let name = format!("{name}_bp");
            quote! {
                #[allow(unsafe_code)]
                #[linkme::distributed_slice(crate::op::OPS)]
                static #derived: crate::op::Op = crate::op::Op::derived(
                    #name,
                    #aliases,
                    &#record,
                    |args| crate::catalog::backprop(&#record, args),
                );
            }
        });
        quote! {
            // The linker section that gathers the table counts as unsafe code.
            #[allow(unsafe_code)]
            #[linkme::distributed_slice(crate::op::OPS)]
            pub(crate) static #record: crate::op::Op = crate::op::Op {
                name: #name,
                aliases: #alias,
                twins: #twin,
                legacy: #legacy,
                internal: #internal,
                in_place: #in_place,
                changes_inputs: #changes_inputs,
                effect: crate::op::Effect::#effect,
                forward: None,
                #fields
            };
            #derived
        }
    }
}
