//! Expands `#[op]`.

use crate::declaration::{Declaration, Parameter};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ItemFn;

fn read(parameter: &Parameter) -> TokenStream {
    let Parameter { name, kind, .. } = parameter;
    let label = name.to_string();
    match &parameter.default {
        Some(default) => quote! {
            let #name: #kind = match reader.optional(#label)? {
                Some(given) => given,
                None => #default,
            };
        },
        None => quote!(let #name: #kind = reader.required(#label)?;),
    }
}

fn schema(parameter: &Parameter) -> TokenStream {
    let Parameter { name, kind, .. } = parameter;
    let (label, optional) = (name.to_string(), parameter.default.is_some());
    quote!(crate::op::Parameter::of::<#kind>(#label, #optional))
}

pub fn expand(declaration: &Declaration) -> TokenStream {
    let Declaration {
        options,
        function,
        parameters,
    } = declaration;
    let ItemFn {
        attrs,
        vis,
        sig,
        block,
    } = function;
    let (name, output) = (&sig.ident, &sig.output);
    let names: Vec<_> = parameters.iter().map(|parameter| &parameter.name).collect();
    let record = declaration.record_name();

    let is_node = options.primitive || options.grad.is_some() || options.grad_with.is_some();
    let body = if is_node {
        quote! {{
            let recorded = crate::op::begin_node(|_args| {
                #(crate::op::Argument::write(&#names, _args);)*
            });
            #[allow(clippy::redundant_closure_call)]
            let result = (|| #output #block)();
            crate::op::end_node(&#record, recorded, result)
        }}
    } else {
        block.to_token_stream()
    };
    let method = options.method.then(|| {
        let (rest, rest_names) = (sig.inputs.iter().skip(1), &names[1..]);
        quote! {
            impl crate::Tensor {
                #(#attrs)*
                pub fn #name(&self, #(#rest),*) #output {
                    #name(self, #(#rest_names),*)
                }
            }
        }
    });

    let reads = parameters.iter().map(read);
    let reads = quote!(#(#reads)*);
    let gradient = declaration.gradient(&quote! {
        let reader = &mut crate::op::Reader::new(back.args());
        #reads
    });
    let returned = match output {
        syn::ReturnType::Type(_, returned) => returned.to_token_stream(),
        syn::ReturnType::Default => quote!(()),
    };
    let outputs = match &options.outputs {
        Some(count) => quote!(Some(#count)),
        None => quote!(<#returned as crate::op::Returned>::COUNT),
    };
    let schema = parameters.iter().map(schema);
    let records = declaration.records(&quote! {
        parameters: &[#(#schema),*],
        outputs: #outputs,
        row: None,
        body: |args| {
            let reader = &mut crate::op::Reader::new(args);
            #reads
            reader.finish()?;
            #name(#(#names),*).map(crate::op::Results::into_list)
        },
        gradient: #gradient,
    });
    quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments)]
        #vis #sig #body
        #method
        #records
    }
}
