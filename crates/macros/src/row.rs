//! Expands `#[row]`.

use crate::declaration::Declaration;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// The `Row::kernels` field: a slice loop for each type that the formula's bound allows.
fn kernels(declaration: &Declaration) -> syn::Result<TokenStream> {
    let generics = &declaration.function.sig.generics;
    let bound = generics
        .type_params()
        .next()
        .and_then(|parameter| parameter.bounds.first());
    let floats = quote!(Some(kernel::<f32>), Some(kernel::<f64>));
    let integers = quote!(Some(kernel::<i64>), Some(kernel::<u64>));
    let narrow = match declaration.options.narrow {
        true => quote!(Some(kernel::<i32>)),
        false => quote!(None),
    };
    match bound.to_token_stream().to_string().as_str() {
        "Float" => Ok(quote!([#floats, None, None, None])),
        "Integer" => Ok(quote!([None, None, #integers, #narrow])),
        "Number" => Ok(quote!([#floats, #integers, #narrow])),
        _ => Err(syn::Error::new_spanned(
            generics,
            "bound T by Float, Integer or Number",
        )),
    }
}

pub fn expand(declaration: &Declaration) -> syn::Result<TokenStream> {
    let Declaration {
        function,
        parameters,
        ..
    } = declaration;
    let (name, generics, docs) = (&function.sig.ident, &function.sig.generics, &function.attrs);
    let record = declaration.record_name();
    // A last parameter `fma` is neither an input nor a setting.
    let fma = parameters.last().filter(|last| last.name == "fma");
    let (settings, inputs): (Vec<_>, Vec<_>) = parameters[..parameters.len() - fma.iter().len()]
        .iter()
        .partition(|parameter| parameter.default.is_some());
    let defaults = settings.iter().map(|setting| &setting.default);
    let settings: Vec<_> = settings.iter().map(|setting| &setting.name).collect();
    let inputs: Vec<_> = inputs.iter().map(|input| &input.name).collect();
    let others = &inputs[1..];
    let (input_slots, setting_slots) = (0..inputs.len(), 0..settings.len());
    let input_labels = inputs.iter().map(ToString::to_string);
    let setting_labels = settings.iter().map(ToString::to_string);
    let is_test = function
        .sig
        .output
        .to_token_stream()
        .to_string()
        .ends_with("bool");
    let passed = fma.map(|_| quote!(fma));
    let formula = quote!(#name::<T>(#(#inputs,)* #(#settings,)* #passed));
    let formula = if is_test {
        quote!(jarosite_base::Bool::from(#formula))
    } else {
        formula
    };

    let gradient = {
        let (input_slots, setting_slots) = (input_slots.clone(), setting_slots.clone());
        declaration.gradient(&quote! {
            #(let #inputs = &back.args().inputs[#input_slots];)*
            #(let #settings = back.args().floats[#setting_slots];)*
        })
    };
    let kernels = kernels(declaration)?;
    let arity = inputs.len();
    let given = quote!([#(#inputs),*]: [T; #arity], fma: jarosite_base::number::Fma);
    let fallbacks = &declaration.options.fallback;
    let records = declaration.records(&quote! {
        parameters: &[
            #(crate::op::Parameter::of::<&crate::Tensor>(#input_labels, false),)*
            #(crate::op::Parameter::of::<f64>(#setting_labels, true),)*
        ],
        outputs: Some(1),
        row: {
            #[allow(unused_variables)]
            fn kernel #generics (chunk: &mut jarosite_kernels::Chunk, _settings: &[f64]) {
                #(let #settings = T::from_f64(_settings[#setting_slots]);)*
                chunk.map(#[inline(always)] move |#given| #formula);
                if <T as jarosite_base::Number>::IS_FLOAT {
                    #(chunk.mend(#[inline(always)] move |#given| #fallbacks);)*
                }
            }
            Some(crate::op::Row {
                inputs: #arity,
                defaults: &[#(#defaults),*],
                is_test: #is_test,
                kernels: #kernels,
            })
        },
        body: |args| crate::op::call_row(&#record, args).map(crate::op::Results::into_list),
        gradient: #gradient,
    });
    Ok(quote! {
        #[inline(always)]
        #function

        impl crate::Tensor {
            #(#docs)*
            #[allow(clippy::should_implement_trait)]
            pub fn #name(
                &self,
                #(#others: impl crate::Operand,)*
                #(#settings: f64),*
            ) -> jarosite_base::Result<crate::Tensor> {
                let inputs = [self.clone(), #(#others.beside(self)?),*];
                let floats = &[#(#settings),*];
                let args = crate::op::Args { inputs: &inputs, floats, ..Default::default() };
                crate::op::call_row(&#record, args)
            }
        }
        #records
    })
}
